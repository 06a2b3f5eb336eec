//! The fixed-point multiplies: `llvm.smul.fix`, `llvm.umul.fix` and their `.sat` forms.

use dashu_int::IBig;

use super::{Machine, Step};
use crate::term::{Sort, Term};
use crate::value::Lane;

impl<'t> Machine<'t> {
    /// The lane's poison is only what the instruction itself makes.
    pub(super) fn fixed_point(&mut self, step: &Step<'_, 't>) -> Lane<'t> {
        let [a, b, scale] = [0, 1, 2].map(|index| step.operands[index]);
        let (width, signed) = (a.bits.width(), step.name.starts_with("llvm.s"));
        let value_bits = width - u32::from(signed);
        self.invalid_if(scale.bits.compare("bvugt", scale.bits.like(value_bits)));

        // With one bit to spare, an unsigned product can be read as signed too.
        let wide = 2 * width + 1;
        let product = a.bits.resize(wide, signed) * b.bits.resize(wide, signed);
        let scale = scale.bits.resize(wide, false);
        let down = product.binary("bvashr", scale);
        let up = down.binary("bvshl", scale).equals(product).select(down, down + down.like(1));

        let limit = IBig::ONE << value_bits as usize;
        let (least, most) = (down.like(if signed { -&limit } else { IBig::ZERO }), down.like(limit - 1));
        let too_low = |value: Term<'t>| value.compare("bvslt", least);
        let too_high = |value: Term<'t>| value.compare("bvsgt", most);
        if !step.name.ends_with(".sat") {
            self.undefined_if(!a.poison & !b.poison & (too_low(down) | too_high(up)));
        }
        let rounded = self.choose("rounding", Sort::Bool).select(up, down);
        let clamped = too_low(rounded).select(least, too_high(rounded).select(most, rounded));
        Lane { bits: clamped.slice(0, width), poison: self.terms.bool(false) }
    }
}
