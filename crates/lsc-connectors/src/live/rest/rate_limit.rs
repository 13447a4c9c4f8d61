//! Keeps requests under a service's rate limits.
//!
//! A limit applies to an account, so all of a user's runs on one machine reserve their slots in one file in the cache
//! folder.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use jiff::Timestamp;
use parking_lot::Mutex;

/// No limit has a longer window. A slot further ahead than this shows that the clock was set back.
const HORIZON_MS: i64 = 2 * 60 * 1_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct RateLimit {
    pub(crate) requests: usize,
    pub(crate) milliseconds: i64,
}

#[derive(Clone, Debug)]
pub(crate) struct RateLimiter {
    account: u32,
    rates: &'static [RateLimit],
    file: Option<PathBuf>,
}

/// The time of one request to an account, in Unix milliseconds.
#[derive(Clone, Copy)]
struct Slot {
    account: u32,
    at: i64,
}

impl RateLimiter {
    pub(crate) fn new(account: &str, rates: &'static [RateLimit]) -> Self {
        let file = etcetera::choose_base_strategy().ok().map(|folders| folders.cache_dir().join("lsc").join("pace"));
        Self { account: crc32fast::hash(account.as_bytes()), rates, file }
    }

    pub(super) fn wait_for_slot(&self) {
        let now = Timestamp::now().as_millisecond();
        std::thread::sleep(Duration::from_millis((self.reserve(now) - now).unsigned_abs()));
    }

    /// If the file cannot be used, as under a read-only home, the runs of one process still share the limit.
    fn reserve(&self, now: i64) -> i64 {
        static IN_MEMORY: Mutex<Vec<Slot>> = Mutex::new(Vec::new());
        let in_file = self.file.as_deref().and_then(|path| self.reserve_in_file(path, now).ok());
        in_file.unwrap_or_else(|| self.add_slot(&mut IN_MEMORY.lock(), now))
    }

    fn reserve_in_file(&self, path: &Path, now: i64) -> io::Result<i64> {
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // A process that is frozen while it holds the lock must not stop the others.
        let is_locked = |_| file.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(1))).is_ok();
        if !(0..200).any(is_locked) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        let slot = |line: &str| {
            let (account, at) = line.split_once(' ')?;
            Some(Slot { account: account.parse().ok()?, at: at.parse().ok()? })
        };
        let mut slots: Vec<Slot> = String::from_utf8_lossy(&bytes).lines().filter_map(slot).collect();
        let at = self.add_slot(&mut slots, now);
        let text: String = slots.iter().map(|Slot { account, at }| format!("{account} {at}\n")).collect();
        file.rewind()?;
        file.write_all(text.as_bytes())?;
        file.set_len(text.len() as u64).map(|()| at)
    }

    /// Reserves the earliest slot that keeps to every limit, and gives its time.
    fn add_slot(&self, slots: &mut Vec<Slot>, now: i64) -> i64 {
        slots.retain(|slot| (now - HORIZON_MS..now + HORIZON_MS).contains(&slot.at));
        let newest_first = || slots.iter().rev().filter(|slot| slot.account == self.account);
        let free_at = |rate: &RateLimit| Some(newest_first().nth(rate.requests - 1)?.at + rate.milliseconds);
        let at = self.rates.iter().filter_map(free_at).fold(now, i64::max);
        slots.push(Slot { account: self.account, at });
        at
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RATES: &[RateLimit] =
        &[RateLimit { requests: 2, milliseconds: 1_000 }, RateLimit { requests: 5, milliseconds: 60_000 }];

    #[test]
    fn runs_take_turns_for_each_account() {
        let folder = tempfile::tempdir().unwrap();
        let run = |account| RateLimiter { file: Some(folder.path().join("pace")), ..RateLimiter::new(account, RATES) };
        assert_eq!([0; 6].map(|now| run("a").reserve(now)), [0, 0, 1_000, 1_000, 2_000, 60_000]);
        assert_eq!(run("b").reserve(5), 5);
        assert_eq!(run("a").reserve(-1_000_000), -1_000_000, "the clock was set back");
    }

    #[test]
    fn runs_of_one_process_take_turns_without_the_file() {
        let run = || RateLimiter { file: None, ..RateLimiter::new("a", RATES) };
        assert_eq!([0; 3].map(|now| run().reserve(now)), [0, 0, 1_000]);
    }
}
