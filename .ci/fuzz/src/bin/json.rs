#![no_main]

sonolex_fuzz::fuzz!(json);
