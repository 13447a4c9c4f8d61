//! Any bytes are refused, or resume as a run that can be saved again, answered and finished.
//!
//! The input is a header, a zero byte and a heap image. The length and the checksum are worked out here, so that
//! mutations of either part get past them.

#![no_main]

use lsc_fuzz::{Person, drive, has_small_limits, stopped_clock};
use lsc_vm::Run;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let (Some(header), Some(image)) = (parts.next(), parts.next()) else { return };
    let body = [&(header.len() as u64).to_le_bytes(), header, image].concat();
    let snapshot = [&b"LSCS"[..], &1_u32.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat();

    let Ok(mut run) = Run::resume(&snapshot, stopped_clock()) else { return };
    if has_small_limits(&run) {
        run.snapshot().unwrap();
        drive(&mut run, Person::Present);
    }
});
