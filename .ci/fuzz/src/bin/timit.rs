#![no_main]

sonolex_fuzz::fuzz!(timit);
