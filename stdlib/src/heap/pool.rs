//! Which places in the heap's vector of objects, or of buffers, are free and which are young.

#[derive(Clone, Debug, Default)]
pub(super) struct Pool {
    /// The free ones and then the young ones, so that taking one only moves the border between them.
    positions: Vec<u32>,
    free: usize,
}

impl Pool {
    /// A free place, which is young from now on. If there is none, `add` makes one.
    #[inline(always)]
    pub(super) fn take(&mut self, add: impl FnOnce() -> usize) -> usize {
        if let Some(position) = self.positions.get(self.free.wrapping_sub(1)) {
            self.free -= 1;
            return *position as usize;
        }
        std::hint::cold_path();
        self.add(add)
    }

    #[inline(never)]
    fn add(&mut self, add: impl FnOnce() -> usize) -> usize {
        let position = add();
        self.positions.push(position as u32);
        position
    }

    /// Makes room to take `count` places. Gives how many of them will have to be added.
    pub(super) fn expect(&mut self, count: usize) -> usize {
        let missing = count.saturating_sub(self.free);
        self.positions.reserve(missing);
        missing
    }

    /// The young places are neither young nor free afterwards.
    pub(super) fn take_young(&mut self) -> impl Iterator<Item = usize> {
        self.positions.drain(self.free..).map(|position| position as usize)
    }

    pub(super) fn set_young(&mut self, positions: impl Iterator<Item = usize>) {
        self.positions.truncate(self.free);
        self.positions.extend(positions.map(|position| position as u32));
    }

    pub(super) fn forget_free(&mut self) {
        self.positions.drain(..std::mem::take(&mut self.free));
    }

    /// Each young place becomes free if `release` says so, and otherwise old.
    #[inline(always)]
    pub(super) fn sweep(&mut self, mut release: impl FnMut(usize) -> bool) {
        let young = &mut self.positions[self.free..];
        let mut freed = 0;
        for next in 0..young.len() {
            if release(young[next] as usize) {
                young[freed] = young[next];
                freed += 1;
            }
        }
        self.free += freed;
        self.positions.truncate(self.free);
    }
}
