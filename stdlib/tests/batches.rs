//! Records packed column by column.

#![cfg(test)]

use lsc_stdlib::{BatchBuilder, Data, Number, RecordBatch};

/// The batch, and the same records as data.
fn generated(seed: u64, length: usize) -> (RecordBatch, Data) {
    let (mut random, keys) = (fastrand::Rng::with_seed(seed), ["id", "the \"memo\"", "é"]);
    let mut builder = BatchBuilder::new(keys.map(String::from));
    let mut record = |_| {
        let values = builder.add_record().iter_mut().map(|column| {
            let value = match random.u8(..8) {
                0 => Data::None,
                1 => Data::Bool(random.bool()),
                2 => Number::new(random.i128(-10_i128.pow(27)..10_i128.pow(27)), random.i32(0..=28)).unwrap().into(),
                3 => Data::from(["", "\"", "a\nb", "日本語"][random.usize(..4)]),
                _ => Data::Text(format!("A text that may come again, {}", random.usize(..length))),
            };
            match &value {
                Data::Bool(truth) => column.push_bool(*truth),
                Data::Number(number) => column.push_number(*number),
                Data::Text(text) => column.push_text(text),
                _ => column.push_none(),
            }
            value
        });
        Data::record(keys.into_iter().zip(values))
    };
    let records = Data::List((0..length).map(&mut record).collect());
    (builder.finish(), records)
}

fn stored(batch: &RecordBatch) -> Vec<u8> {
    batch.to_bytes().collect::<Vec<_>>().concat()
}

#[test]
fn a_batch_gives_back_its_records_also_after_being_stored() {
    // The longest has more different texts than a column numbers at once.
    for (seed, length) in [(1, 0), (2, 1), (3, 50), (4, 45_000)] {
        let (batch, records) = generated(seed, length);
        assert!(batch.to_json() == records.to_json(), "seed {seed}");
        assert!(RecordBatch::from_bytes(&stored(&batch)) == Some(batch), "seed {seed}");
    }
}

#[test]
fn damaged_bytes_are_refused_or_are_another_whole_batch() {
    let bytes = stored(&generated(5, 12).0);
    assert_eq!(RecordBatch::from_bytes(&bytes[..bytes.len() - 1]), None);
    for position in 0..bytes.len() {
        let mut damaged = bytes.clone();
        damaged[position] ^= 0x55;
        if let Some(batch) = RecordBatch::from_bytes(&damaged) {
            assert!(matches!(batch.to_json().to_data(), Ok(Data::List(records)) if records.len() == 12), "{position}");
        }
    }
}
