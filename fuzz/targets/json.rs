//! What is read can be written, and reads back the same.

#![no_main]

use lsc_stdlib::{Data, Heap, JsonText};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut heap = Heap::default();
    let Ok(value) = heap.read_json(text) else { return };
    JsonText::parse(text).unwrap();
    let (data, written) = (heap.export(value).unwrap(), heap.write_json(value).unwrap());
    assert_eq!(written.to_data().unwrap(), data);
    assert_eq!(Data::from_json(&data.to_string()).unwrap(), data);
});
