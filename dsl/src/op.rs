//! The one table of operations that the checker, the matcher, the builder and the prover read.

use serde::{Deserialize, Serialize};

use crate::flags::Flags;
use crate::property::Property::{self, *};
use crate::types::Class;

/// How the types of an operation's operands and result hang together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Signature {
    /// So many operands, all of the result's type.
    Same(usize, Class),
    /// An operand of the result's type, then an `i1`.
    Flagged(Class),
    /// An operand of the result's type, then an integer of any width.
    Scaled,
    /// Pointers of the result's type, then an integer for each.
    Masked,
    /// Two integers of the result's type, then an `i32`.
    FixedPoint,
    Compare(Class),
    /// Two integers of one type to an integer of any width, lane for lane.
    ThreeWay,
    /// Floats and an `i32` to a boolean for each.
    Classify,
    /// From the first class to the second, lane for lane.
    Cast(Class, Class, Width),
    Bitcast,
    Splat,
    /// A vector to one of its lanes; with `true`, after a starting value.
    Reduce(Class, bool),
    /// Two integers to `{ result, overflowed }`.
    Overflow,
    /// A float to two of its type.
    Pair,
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
    Gep,
    Alloca,
    Load,
    Store,
    CmpXchg,
    Rmw,
    Phi,
    Call,
    Br,
    Switch,
    /// No result, and at most so many operands.
    Void(usize),
    /// A parameter or a result, of the type of what is passed for it.
    Passed,
    /// The address of a function, a variable or an alias, with at most so many operands.
    Address(usize),
    /// Rules can match it but not build it.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Width {
    Narrower,
    Wider,
    Any,
}

impl Signature {
    /// The least and the greatest number of operands, successors aside.
    pub fn arity(self) -> (usize, usize) {
        use Signature::*;
        let exactly = match self {
            Same(count, _) => count,
            Cast(..) | Bitcast | Splat | Reduce(_, false) | Pair | ExtractValue | Alloca | Load | Switch => 1,
            Flagged(_) | Scaled | Compare(_) | Reduce(_, true) | Overflow => 2,
            Masked | ThreeWay | Classify | ExtractElement | Shuffle | InsertValue | Store | Rmw => 2,
            FixedPoint | Select | InsertElement | CmpXchg => 3,
            Br | Passed => return (0, 1),
            Void(most) | Address(most) => return (0, most),
            Gep => return (1, usize::MAX),
            Phi | Call | Opaque => return (0, usize::MAX),
        };
        (exactly, exactly)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Traits: u16 {
        /// It can go when nothing uses it.
        const PURE = 1;
        /// It is a function of its operands alone, so it can be merged, copied and moved down.
        const MOVABLE = 1 << 1;
        const COMMUTATIVE = 1 << 2;
        const TERMINATOR = 1 << 3;
        /// Some operands make it undefined behaviour.
        const PARTIAL = 1 << 4;
        /// It has a callee.
        const CALLS = 1 << 5;
        /// No instruction of its own: the builder picks the instructions that it stands for.
        const PSEUDO = 1 << 6;
        /// In Machine IR: control never goes on to the next instruction.
        const BARRIER = 1 << 7;
        /// In Machine IR: it branches to an address.
        const INDIRECT = 1 << 8;
        /// In Machine IR: its operands are a value and a block for each edge.
        const PHI = 1 << 9;
        /// In Machine IR: it marks where control enters, so code after the phis of its block goes after it.
        const LABEL = 1 << 10;
        /// No instruction, but a function, a variable, an alias, a parameter or a result.
        const SYMBOL = 1 << 11;
    }
}

pub struct OpInfo {
    pub name: &'static str,
    pub signature: Signature,
    pub traits: Traits,
    /// The flags that it can carry.
    pub flags: Flags,
    pub properties: &'static [Property],
}

macro_rules! ops {
    ($($op:ident $name:literal $signature:expr, [$($trait:ident)*] [$($flag:ident)*] [$($property:ident)*];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Op { $($op,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op,)*];

            fn with_name(name: &str) -> Option<Op> {
                match name { $($name => Some(Op::$op),)* _ => None }
            }
        }

        static OPS: &[OpInfo] = {
            use Signature::*;
            use Width::*;
            const INTS: Class = Class::INTS;
            const FLOATS: Class = Class::FLOATS;
            const PTRS: Class = Class::PTRS;
            &[$(OpInfo {
                name: $name,
                signature: $signature,
                traits: Traits::empty()$(.union(Traits::$trait))*,
                flags: Flags::empty()$(.union(Flags::$flag))*,
                properties: &[$($property),*],
            },)*]
        };
    };
}

ops! {
    Add "add" Same(2, INTS), [PURE MOVABLE COMMUTATIVE] [NUW NSW] [];
    Sub "sub" Same(2, INTS), [PURE MOVABLE] [NUW NSW] [];
    Mul "mul" Same(2, INTS), [PURE MOVABLE COMMUTATIVE] [NUW NSW] [];
    UDiv "udiv" Same(2, INTS), [PURE MOVABLE PARTIAL] [EXACT] [];
    SDiv "sdiv" Same(2, INTS), [PURE MOVABLE PARTIAL] [EXACT] [];
    URem "urem" Same(2, INTS), [PURE MOVABLE PARTIAL] [] [];
    SRem "srem" Same(2, INTS), [PURE MOVABLE PARTIAL] [] [];
    Shl "shl" Same(2, INTS), [PURE MOVABLE] [NUW NSW] [];
    LShr "lshr" Same(2, INTS), [PURE MOVABLE] [EXACT] [];
    AShr "ashr" Same(2, INTS), [PURE MOVABLE] [EXACT] [];
    And "and" Same(2, INTS), [PURE MOVABLE COMMUTATIVE] [] [];
    Or "or" Same(2, INTS), [PURE MOVABLE COMMUTATIVE] [DISJOINT] [];
    Xor "xor" Same(2, INTS), [PURE MOVABLE COMMUTATIVE] [] [];
    FNeg "fneg" Same(1, FLOATS), [PURE MOVABLE] [FAST] [];
    FAdd "fadd" Same(2, FLOATS), [PURE MOVABLE COMMUTATIVE] [FAST] [];
    FSub "fsub" Same(2, FLOATS), [PURE MOVABLE] [FAST] [];
    FMul "fmul" Same(2, FLOATS), [PURE MOVABLE COMMUTATIVE] [FAST] [];
    FDiv "fdiv" Same(2, FLOATS), [PURE MOVABLE] [FAST] [];
    FRem "frem" Same(2, FLOATS), [PURE MOVABLE] [FAST] [];
    ICmp "icmp" Compare(INTS.union(PTRS)), [PURE MOVABLE COMMUTATIVE] [SAMESIGN] [IntPredicate];
    FCmp "fcmp" Compare(FLOATS), [PURE MOVABLE COMMUTATIVE] [FAST] [FloatPredicate];

    Trunc "trunc" Cast(INTS, INTS, Narrower), [PURE MOVABLE] [NUW NSW] [];
    ZExt "zext" Cast(INTS, INTS, Wider), [PURE MOVABLE] [NNEG] [];
    SExt "sext" Cast(INTS, INTS, Wider), [PURE MOVABLE] [] [];
    FPTrunc "fptrunc" Cast(FLOATS, FLOATS, Narrower), [PURE MOVABLE] [FAST] [];
    FPExt "fpext" Cast(FLOATS, FLOATS, Wider), [PURE MOVABLE] [FAST] [];
    FPToUI "fptoui" Cast(FLOATS, INTS, Any), [PURE MOVABLE] [] [];
    FPToSI "fptosi" Cast(FLOATS, INTS, Any), [PURE MOVABLE] [] [];
    UIToFP "uitofp" Cast(INTS, FLOATS, Any), [PURE MOVABLE] [NNEG] [];
    SIToFP "sitofp" Cast(INTS, FLOATS, Any), [PURE MOVABLE] [] [];
    PtrToInt "ptrtoint" Cast(PTRS, INTS, Any), [PURE MOVABLE] [] [];
    PtrToAddr "ptrtoaddr" Cast(PTRS, INTS, Any), [PURE MOVABLE] [] [];
    IntToPtr "inttoptr" Cast(INTS, PTRS, Any), [PURE MOVABLE] [] [];
    AddrSpaceCast "addrspacecast" Cast(PTRS, PTRS, Any), [PURE MOVABLE] [] [];
    BitCast "bitcast" Bitcast, [PURE MOVABLE] [] [];
    ZExtOrTrunc "zext_or_trunc" Cast(INTS, INTS, Any), [PURE MOVABLE PSEUDO] [] [];
    SExtOrTrunc "sext_or_trunc" Cast(INTS, INTS, Any), [PURE MOVABLE PSEUDO] [] [];
    Splat "splat" Splat, [PURE MOVABLE PSEUDO] [] [];

    Select "select" Select, [PURE MOVABLE] [FAST] [];
    Freeze "freeze" Same(1, Class::VALUE), [PURE] [] [];
    Phi "phi" Phi, [PURE] [FAST] [];
    ExtractElement "extractelement" ExtractElement, [PURE MOVABLE] [] [];
    InsertElement "insertelement" InsertElement, [PURE MOVABLE] [] [];
    ShuffleVector "shufflevector" Shuffle, [PURE MOVABLE] [] [Mask];
    ExtractValue "extractvalue" ExtractValue, [PURE MOVABLE] [] [Indices];
    InsertValue "insertvalue" InsertValue, [PURE MOVABLE] [] [Indices];
    GetElementPtr "getelementptr" Gep, [PURE MOVABLE] [INBOUNDS NUW] [Type];

    Alloca "alloca" Alloca, [PURE] [] [Type Align];
    Load "load" Load, [] [] [Ordering Scope Volatile Align];
    Store "store" Store, [] [] [Ordering Scope Volatile Align];
    Fence "fence" Void(0), [] [] [Ordering Scope];
    CmpXchg "cmpxchg" CmpXchg, [] [] [Ordering Failure Scope Volatile Weak Align];
    AtomicRmw "atomicrmw" Rmw, [] [] [Operation Ordering Scope Volatile Align];
    Call "call" Call, [CALLS] [FAST] [];
    Asm "asm" Call, [] [FAST] [Template Constraints SideEffect];
    VaArg "va_arg" Load, [] [] [];
    LandingPad "landingpad" Opaque, [] [] [];
    CatchPad "catchpad" Opaque, [] [] [];
    CleanupPad "cleanuppad" Opaque, [] [] [];

    Ret "ret" Void(1), [TERMINATOR] [] [];
    Br "br" Br, [TERMINATOR] [] [];
    Switch "switch" Switch, [TERMINATOR] [] [Cases];
    Unreachable "unreachable" Void(0), [TERMINATOR] [] [];
    Invoke "invoke" Call, [TERMINATOR CALLS] [] [];
    CallBr "callbr" Call, [TERMINATOR CALLS] [] [];
    IndirectBr "indirectbr" Opaque, [TERMINATOR] [] [];
    Resume "resume" Opaque, [TERMINATOR] [] [];
    CatchSwitch "catchswitch" Opaque, [TERMINATOR] [] [];
    CatchRet "catchret" Opaque, [TERMINATOR] [] [];
    CleanupRet "cleanupret" Opaque, [TERMINATOR] [] [];

    // Every Machine IR instruction. Its opcode is a name, as a call's callee is.
    Machine "<machine>" Call, [CALLS] [FAST NUW NSW EXACT DISJOINT NNEG SAMESIGN INBOUNDS] [];

    Function "fn" Address(0), [SYMBOL] [] [Name Linkage Visibility Declaration Kernel];
    Parameter "param" Passed, [SYMBOL] [] [Name Position];
    Result "result" Passed, [SYMBOL] [] [];
    Variable "global" Address(1), [SYMBOL] [] [Name Linkage Visibility Declaration Constant Type Align Section Text];
    Alias "alias" Address(1), [SYMBOL] [] [Name Linkage Visibility];
}

impl Op {
    /// An instruction's opcode. Such a name is reserved.
    pub fn named(name: &str) -> Option<Op> {
        Op::with_name(name).filter(|op| !op.is(Traits::SYMBOL))
    }

    /// A kind of symbol. A `def`, an `op` or a fact may hide such a name.
    pub(crate) fn symbol_named(name: &str) -> Option<Op> {
        Op::with_name(if name == "kernel" { "fn" } else { name }).filter(|op| op.is(Traits::SYMBOL))
    }

    pub fn info(self) -> &'static OpInfo {
        &OPS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    pub fn is(self, traits: Traits) -> bool {
        self.info().traits.contains(traits)
    }

    pub fn is_cast(self) -> bool {
        matches!(self.info().signature, Signature::Cast(..) | Signature::Bitcast)
    }

    /// Whether LLVM, in every version, has it as a constant expression.
    pub fn has_constant_form(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Sub | Xor | Trunc | PtrToInt | IntToPtr | AddrSpaceCast | BitCast | GetElementPtr
        )
    }

    /// Which operand is the address of a memory access.
    pub fn pointer_operand(self) -> Option<usize> {
        match self {
            Op::Load | Op::CmpXchg | Op::AtomicRmw => Some(0),
            Op::Store => Some(1),
            _ => None,
        }
    }
}

pub(crate) fn wrong_count(name: &str, wanted: usize, given: usize) -> String {
    format!("`{name}` takes {wanted} operand{}, not {given}", if wanted == 1 { "" } else { "s" })
}
