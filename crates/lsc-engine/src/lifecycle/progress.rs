//! Tells a front, now and then, how far a long loop has come.

use std::sync::Arc;
use std::time::{Duration, Instant};

use lsc_vm::{LoopProgress, Run};

use crate::engine::Engine;

/// A loop that is over sooner is never reported.
const INTERVAL: Duration = Duration::from_secs(3);

pub(crate) type ShowProgress = dyn Fn(&LoopProgress, Duration) + Send + Sync;

/// Times the loop that a run is in.
#[derive(Debug, Default)]
pub(super) struct LoopTimer(Option<Timed>);

#[derive(Debug)]
struct Timed {
    first: LoopProgress,
    began: Instant,
    shown: Instant,
}

impl Engine {
    /// `show` is called every few seconds while a run is in one loop, and is also given the time that is left.
    pub fn with_progress(self, show: impl Fn(&LoopProgress, Duration) + Send + Sync + 'static) -> Self {
        Self { show_progress: Some(Arc::new(show)), ..self }
    }
}

impl LoopTimer {
    pub(super) fn tick(&mut self, engine: &Engine, run: &Run) {
        let Some((show, now)) = engine.show_progress.as_ref().and_then(|show| Some((show, run.loop_progress()?)))
        else {
            return;
        };
        match &mut self.0 {
            Some(Timed { first, began, shown }) if first.line == now.line => {
                if shown.elapsed() >= INTERVAL && now.done > first.done {
                    let left = now.of.saturating_sub(now.done) as f64 / (now.done - first.done) as f64;
                    show(&now, began.elapsed().mul_f64(left));
                    *shown = Instant::now();
                }
            }
            _ => self.0 = Some(Timed { first: now, began: Instant::now(), shown: Instant::now() }),
        }
    }
}
