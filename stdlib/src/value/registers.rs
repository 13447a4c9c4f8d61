//! A register for every 16-bit number, so that no access needs a bounds check.
//!
//! The two words of a value lie apart. Side by side they would be written as two words and copied as one, and a
//! processor stalls on a load that spans two recent stores.

use super::Value;

const COUNT: usize = 1 << 16;
/// Not a multiple of 4 KB from the heads, which would cause 4K aliasing between loads and stores.
const BODIES: usize = COUNT + 264;

#[derive(Debug, bytemuck::Zeroable)]
pub struct RegisterFile([u64; BODIES + COUNT]);

impl RegisterFile {
    /// Memory is taken only for the registers that are used.
    pub fn boxed() -> Box<Self> {
        bytemuck::zeroed_box()
    }

    #[inline(always)]
    pub fn get(&self, register: impl Into<u16>) -> Value {
        let register = usize::from(register.into());
        Value { head: self.0[register], body: self.0[BODIES + register] }
    }

    #[inline(always)]
    pub fn set(&mut self, register: impl Into<u16>, value: Value) {
        let register = usize::from(register.into());
        (self.0[register], self.0[BODIES + register]) = (value.head, value.body);
    }

    pub fn load(&mut self, values: &[Value]) {
        (0..=u16::MAX).zip(values).for_each(|(register, value)| self.set(register, *value));
    }

    pub fn store(&self, values: &mut [Value]) {
        (0..=u16::MAX).zip(values).for_each(|(register, value)| *value = self.get(register));
    }
}
