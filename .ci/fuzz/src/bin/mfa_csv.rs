#![no_main]

sonolex_fuzz::fuzz!(mfa_csv);
