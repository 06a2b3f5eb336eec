//! LLVM's attributes: their names, what they hold, and where they can stand.

use serde::{Deserialize, Serialize};

use crate::convention::CONVENTIONS;
use crate::datum::Sort;

/// What an attribute or a piece of metadata holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AttributeKind {
    Flag,
    Number,
    /// A power of two.
    Alignment,
    Type,
    /// The value of a string attribute.
    Text,
    Memory,
    Captures,
    UnwindTable,
    Convention,
    /// Something that a rule can carry in a variable but not write, such as a range.
    Foreign,
    Metadata,
}

bitflags::bitflags! {
    /// The parts of a call that can have an attribute.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Places: u8 {
        const FUNCTION = 1;
        const OPERAND = 1 << 1;
        const RESULT = 1 << 2;
    }
}

/// The attributes of one kind and place, with spaces between their names.
const ATTRIBUTES: &[(AttributeKind, Places, &str)] = {
    use AttributeKind::*;
    const FUNCTION: Places = Places::FUNCTION;
    const OPERAND: Places = Places::OPERAND;
    const VALUE: Places = OPERAND.union(Places::RESULT);
    &[
        (Convention, FUNCTION, "cc"),
        (Alignment, FUNCTION.union(VALUE), "alignstack"),
        (Alignment, VALUE, "align"),
        (
            Flag,
            FUNCTION,
            "alwaysinline builtin cold convergent coro_elide_safe coro_only_destroy_when_complete \
             disable_sanitizer_instrumentation fn_ret_thunk_extern hot hybrid_patchable inlinehint \
             jumptable minsize mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison \
             nodivergencesource noduplicate noimplicitfloat noinline nomerge nonlazybind noprofile \
             norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nounwind \
             null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine returns_twice \
             safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory \
             sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking \
             sanitize_thread sanitize_type shadowcallstack skipprofile speculatable \
             speculative_load_hardening ssp sspreq sspstrong strictfp willreturn",
        ),
        (Flag, FUNCTION.union(OPERAND), "nofree"),
        (
            Flag,
            OPERAND,
            "allocalign allocptr dead_on_return dead_on_unwind immarg nest readnone readonly returned \
             swiftasync swifterror swiftself writable writeonly",
        ),
        (Flag, VALUE, "inreg noalias noext nonnull noundef signext zeroext"),
        (Foreign, OPERAND, "initializes"),
        (Foreign, VALUE, "range"),
        (Memory, FUNCTION, "memory"),
        (Number, FUNCTION, "allockind allocsize vscale_range"),
        (Number, VALUE, "dereferenceable dereferenceable_or_null nofpclass"),
        (Type, FUNCTION.union(OPERAND), "preallocated"),
        (Type, OPERAND, "byref byval elementtype inalloca sret"),
        (Captures, OPERAND, "captures"),
        (UnwindTable, FUNCTION, "uwtable"),
    ]
};

/// LLVM's `CaptureInfo`: the components that escape by the result, and above them those that do otherwise.
const CAPTURES: &[(&str, u32)] = &[
    ("none", 0),
    ("address_is_null", 0x11),
    ("address", 0x33),
    ("read_provenance", 0x44),
    ("provenance", 0xCC),
];

pub(crate) fn find_attribute(name: &str) -> Option<(AttributeKind, Places)> {
    let row = ATTRIBUTES.iter().find(|row| row.2.split(' ').any(|known| known == name))?;
    Some((row.0, row.1))
}

pub(crate) fn attribute_names(place: Places) -> impl Iterator<Item = &'static str> {
    ATTRIBUTES.iter().filter(move |row| row.1.contains(place)).flat_map(|row| row.2.split(' '))
}

impl AttributeKind {
    /// The words that a rule writes for its numbers.
    pub(crate) fn words(self) -> &'static [(&'static str, u32)] {
        match self {
            Self::Captures => CAPTURES,
            Self::UnwindTable => &[("sync", 1), ("async", 2)],
            Self::Convention => CONVENTIONS,
            _ => &[],
        }
    }

    /// What it can be, as the help of an error.
    pub(crate) fn describe(self) -> &'static str {
        match self {
            Self::Flag => "its name stands alone, or with `= false`",
            Self::Number => "it is a number from 0",
            Self::Alignment => "it is a power of two, in bytes",
            Self::Type => "it is a type that has a size",
            Self::Text => "it is a string",
            Self::Memory => "write `memory = none`, or `memory(read, argmem: readwrite)`",
            Self::Captures => "write `captures = none`, or `address` or `provenance` in its place",
            Self::UnwindTable => "it is `sync` or `async`",
            Self::Convention => "a convention is spelt as in LLVM IR, such as `ccc` or `fastcc`",
            Self::Foreign => "only a variable from the match can give its value",
            Self::Metadata => r#"a node holds typed numbers, strings and nodes, as in `(0: i32, "text")`"#,
        }
    }

    /// The sort of a variable that holds one.
    pub(crate) fn sort(self) -> Sort {
        match self {
            Self::Flag => Sort::Bool,
            Self::Number | Self::Alignment => Sort::Int,
            Self::Type => Sort::Type,
            Self::Text | Self::Memory => Sort::Text,
            Self::Captures | Self::UnwindTable | Self::Convention => Sort::Any,
            Self::Foreign | Self::Metadata => Sort::Opaque,
        }
    }
}
