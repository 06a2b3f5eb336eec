//! The functions of the C++ shim, which `shim/` documents. Those that take only handles, text and sinks are safe.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ffi::c_void;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroUsize;

use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::handle::Handle;
use super::live::LiveModule;
use super::type_handle::TypeHandle;

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Details {
    pub(super) result: Option<TypeHandle>,
    pub(super) subject: Option<TypeHandle>,
    pub(super) callee: Option<Handle>,
    pub(super) align: u64,
    pub(super) opcode: u32,
    pub(super) flags: u32,
    pub(super) variant: u32,
    pub(super) hidden: u32,
    pub(super) successors: u32,
    pub(super) ordering: u8,
    pub(super) failure: u8,
    pub(super) scope: u8,
    pub(super) is_volatile: bool,
    pub(super) is_weak: bool,
}

/// Each instruction is looked up by its details. The fields left out seldom tell two apart.
impl Hash for Details {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let small = [self.opcode, self.variant, self.flags, self.successors, self.align as u32, self.hidden];
        let small = small.into_iter().fold(0, |all: u64, part| all.rotate_left(10) ^ u64::from(part));
        (self.result, self.subject, self.callee, small).hash(state);
    }
}

#[repr(C)]
pub(super) struct Extras<'a> {
    pub(super) list: *const Handle,
    pub(super) length: usize,
    pub(super) is_assembly: bool,
    pub(super) has_side_effects: bool,
    pub(super) assembly: Text<'a>,
    pub(super) constraints: Text<'a>,
    pub(super) manner: Manner,
    pub(super) annotations: *const Annotation<'a>,
    pub(super) annotation_count: usize,
}

#[repr(C)]
pub(super) struct Annotation<'a> {
    pub(super) place: u32,
    pub(super) kind: AnnotationKind,
    pub(super) name: Text<'a>,
    pub(super) text: Text<'a>,
    pub(super) number: u64,
    pub(super) pointer: *mut c_void,
}

impl Annotation<'_> {
    pub(super) const ON_FUNCTION: u32 = 0;
    pub(super) const ON_RESULT: u32 = 1;
    pub(super) const IN_METADATA: u32 = 2;
    pub(super) const IN_BUNDLES: u32 = 3;
    pub(super) const ON_OPERAND: u32 = 4;
}

#[repr(u32)]
#[derive(Clone, Copy)]
pub(super) enum AnnotationKind {
    Present,
    Number,
    OfType,
    String,
    Foreign,
}

#[repr(C)]
pub(super) struct AnnotationSink(
    pub(super) *mut c_void,
    pub(super) unsafe extern "C" fn(*mut c_void, &Annotation<'_>),
);

#[repr(C)]
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Manner {
    pub(super) convention: u32,
    pub(super) fixed_operands: i32,
    pub(super) tail: u8,
    pub(super) marks: u8,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct Text<'a>(*const u8, usize, PhantomData<&'a [u8]>);

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Text<'a> {
    fn from(text: &'a T) -> Self {
        Text(text.as_ref().as_ptr(), text.as_ref().len(), PhantomData)
    }
}

impl<'a> Text<'a> {
    /// [`Self::read`] without a copy.
    pub(super) fn borrow(self) -> Cow<'a, str> {
        // SAFETY: the shim gives text that LLVM owns, for as long as `'a`.
        unsafe { lossy(self.0, self.1) }
    }

    pub(super) fn read(self) -> String {
        self.borrow().into()
    }
}

/// # Safety
/// `start` must point at `length` bytes that live for `'a`, unless there are none.
pub(super) unsafe fn lossy<'a>(start: *const u8, length: usize) -> Cow<'a, str> {
    if length == 0 {
        Cow::Borrowed("")
    } else {
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start, length) })
    }
}

#[repr(C)]
pub(super) struct Sink(*mut c_void, unsafe extern "C" fn(*mut c_void, *const u8, usize));

/// Calls a function that writes to a sink, and returns its result with what it wrote.
pub(super) fn bytes<T>(call: impl FnOnce(Sink) -> T) -> (T, Vec<u8>) {
    unsafe extern "C" fn write(target: *mut c_void, text: *const u8, length: usize) {
        if length > 0 {
            unsafe { (*target.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(text, length)) }
        }
    }
    let mut written = Vec::<u8>::new();
    (call(Sink((&raw mut written).cast(), write)), written)
}

pub(super) fn text<T>(call: impl FnOnce(Sink) -> T) -> (T, String) {
    let (result, written) = bytes(call);
    (result, String::from_utf8_lossy(&written).into())
}

/// For the result and each operand of an intrinsic, a bit for each overloaded type that it has.
pub(super) fn overloaded_types(base: &str, places: usize) -> Vec<u32> {
    let mut overloaded = vec![0; places];
    // SAFETY: there is room for each place.
    unsafe { gpufix_overloaded_types(base.into(), overloaded.as_mut_ptr(), places) };
    overloaded
}

unsafe extern "C" {
    pub(super) safe fn gpufix_describe(user: Handle, out: &mut Details);
    pub(super) fn gpufix_operands(user: Handle, out: *mut Handle, room: usize) -> usize;
    pub(super) fn gpufix_set_operands(instruction: Handle, operands: *const Handle, count: usize);
    pub(super) safe fn gpufix_opcode_name(opcode: u32) -> Text<'static>;
    pub(super) safe fn gpufix_operation_name(operation: u32) -> Text<'static>;
    pub(super) fn gpufix_scope_name<'a>(context: LLVMContextRef, scope: u8) -> Text<'a>;
    pub(super) fn gpufix_scope(context: LLVMContextRef, name: Text<'_>) -> u8;
    pub(super) safe fn gpufix_case(switch: Handle, number: u32) -> Handle;
    pub(super) safe fn gpufix_bits(constant: Handle, little_endian: Sink) -> bool;
    pub(super) fn gpufix_number(ty: TypeHandle, words: *const u64, count: usize) -> Handle;
    pub(super) fn gpufix_create(
        details: &Details,
        operands: *const Handle,
        count: usize,
        extras: &Extras<'_>,
        block: Handle,
        before: Option<Handle>,
    ) -> Option<Handle>;
    pub(super) safe fn gpufix_move_run(last: Handle, block: Handle, before: Option<Handle>);
    pub(super) safe fn gpufix_fold(instruction: Handle) -> Option<Handle>;
    pub(super) safe fn gpufix_end_block(terminator: Handle);
    pub(super) safe fn gpufix_set_flags(instruction: Handle, flags: u32);
    pub(super) safe fn gpufix_take_location(instruction: Handle, root: Handle);
    pub(super) safe fn gpufix_abandon(instruction: Handle);
    pub(super) safe fn gpufix_has_block_address(value: Handle) -> bool;
    pub(super) fn gpufix_erase(
        values: *const Handle,
        count: usize,
        followed: *mut Option<Handle>,
        followed_count: usize,
    );
    pub(super) safe fn gpufix_take_name(value: Handle, from: Handle);

    pub(super) safe fn gpufix_read_manner(value: Handle, manner: &mut Manner);
    pub(super) safe fn gpufix_only_attributes(value: Handle) -> Option<NonZeroUsize>;
    pub(super) safe fn gpufix_read_annotations(value: Handle, out: AnnotationSink);
    pub(super) fn gpufix_write_annotations(
        value: Handle,
        manner: &Manner,
        first: *const Annotation<'_>,
        count: usize,
    );
    pub(super) safe fn gpufix_read_declaration(name: Text<'_>, ty: TypeHandle, out: AnnotationSink);

    pub(super) safe fn gpufix_has_kernel_convention(module: LiveModule<'_>) -> bool;
    pub(super) safe fn gpufix_linkage(function: Handle) -> u8;
    pub(super) safe fn gpufix_has_address_taken(function: Handle) -> bool;
    pub(super) safe fn gpufix_calls_indirectly(function: Handle) -> bool;
    pub(super) safe fn gpufix_listed_functions(
        module: LiveModule<'_>,
        name: Text<'_>,
        addresses: Sink,
    ) -> bool;
    pub(super) safe fn gpufix_is_inlinable(callee: Handle) -> bool;
    pub(super) safe fn gpufix_are_compatible(caller: Handle, callee: Handle) -> bool;
    pub(super) safe fn gpufix_inline(call: Handle, complaint: Sink) -> bool;

    pub(super) safe fn gpufix_symbol_linkage(symbol: Handle) -> u8;
    pub(super) safe fn gpufix_is_held(symbol: Handle) -> bool;
    pub(super) safe fn gpufix_set_linkage(symbol: Handle, linkage: u8, visibility: u8);
    pub(super) safe fn gpufix_claim_name(value: Handle, name: Text<'_>);
    pub(super) safe fn gpufix_make_variable(
        module: LiveModule<'_>,
        contents: TypeHandle,
        space: u32,
        original: Option<Handle>,
    ) -> Handle;
    pub(super) safe fn gpufix_section<'a>(variable: Handle) -> Text<'a>;
    pub(super) safe fn gpufix_set_section(variable: Handle, section: Text<'_>);
    pub(super) safe fn gpufix_retype_function(old: Handle, ty: TypeHandle) -> Handle;
    pub(super) safe fn gpufix_evict_arguments(function: Handle) -> Handle;
    pub(super) fn gpufix_replace_symbols(
        olds: *const Handle,
        news: *const Option<Handle>,
        count: usize,
        followed: *mut Option<Handle>,
        followed_count: usize,
    );
    pub(super) safe fn gpufix_lead_entry(instruction: Handle);
    pub(super) fn gpufix_is_immutable(tag: *mut c_void) -> bool;
    pub(super) safe fn gpufix_variable_space(module: LiveModule<'_>) -> u32;

    pub(super) safe fn gpufix_intrinsic_base(name: Text<'_>) -> Text<'static>;
    pub(super) safe fn gpufix_intrinsic_at(index: usize) -> Text<'static>;
    pub(super) safe fn gpufix_intrinsic_type(module: LiveModule<'_>, name: Text<'_>) -> Option<TypeHandle>;
    fn gpufix_overloaded_types(name: Text<'_>, places: *mut u32, room: usize);
    pub(super) safe fn gpufix_overload(
        module: LiveModule<'_>,
        name: Text<'_>,
        ty: TypeHandle,
        full_name: Sink,
    ) -> bool;

    pub(super) fn gpufix_keep_debug_info();
    pub(super) safe fn gpufix_inspect_bitcode(bitcode: Text<'_>, producer: Sink) -> bool;
    pub(super) fn gpufix_read_lazily(
        context: LLVMContextRef,
        name: Text<'_>,
        bitcode: Text<'_>,
        complaint: Sink,
    ) -> LLVMModuleRef;
    pub(super) fn gpufix_read_bitcode(
        context: LLVMContextRef,
        name: Text<'_>,
        bitcode: Text<'_>,
        is_claimed: bool,
        complaint: Sink,
    ) -> LLVMModuleRef;
    pub(super) fn gpufix_read_text(
        context: LLVMContextRef,
        name: Text<'_>,
        text: Text<'_>,
        complaint: Sink,
    ) -> LLVMModuleRef;
    pub(super) safe fn gpufix_read_rest(module: LiveModule<'_>, complaint: Sink) -> bool;

    pub(super) safe fn gpufix_verify_module(module: LiveModule<'_>, complaint: Sink) -> bool;
    pub(super) safe fn gpufix_give_up_function(function: Handle);
    pub(super) safe fn gpufix_give_up_aliases(module: LiveModule<'_>);
    pub(super) safe fn gpufix_write_bitcode(module: LiveModule<'_>, out: Sink);
    pub(super) safe fn gpufix_verify_function(function: Handle, complaint: Sink) -> bool;
    pub(super) fn gpufix_is_still_valid(function: Handle, first: *const Handle, count: usize) -> bool;
    pub(super) safe fn gpufix_string(module: LiveModule<'_>, pointer: Handle, text: Sink) -> bool;
    pub(super) safe fn gpufix_module_flag(module: LiveModule<'_>, name: Text<'_>) -> Option<Handle>;
    pub(super) safe fn gpufix_index_bits(module: LiveModule<'_>, address_space: u32) -> u32;
    pub(super) safe fn gpufix_is_big_endian(module: LiveModule<'_>) -> bool;
    pub(super) safe fn gpufix_stack_space(module: LiveModule<'_>) -> u32;
    pub(super) safe fn gpufix_code_space(module: LiveModule<'_>) -> u32;
    pub(super) safe fn gpufix_layout(
        module: LiveModule<'_>,
        ty: TypeHandle,
        stored: &mut u64,
        is_scalable: &mut bool,
    ) -> u64;
    pub(super) safe fn gpufix_offset(
        module: LiveModule<'_>,
        whole: TypeHandle,
        part: u64,
        offset: &mut u64,
    ) -> bool;

    pub(super) fn gpufix_tracker(module: LiveModule<'_>) -> *mut c_void;
    pub(super) fn gpufix_drop_tracker(tracker: *mut c_void);
    pub(super) fn gpufix_forget_locals(tracker: *mut c_void);
    pub(super) fn gpufix_print(tracker: *mut c_void, home: Option<Handle>, value: Handle, out: Sink);
    pub(super) safe fn gpufix_frames(home: Option<Handle>, value: Handle, out: Sink);
}

#[cfg(test)]
mod tests {
    use super::*;

    unsafe extern "C" {
        fn gpufix_layouts(out: Sink);
    }

    macro_rules! layouts {
        ($($ty:ty { $($field:tt),* })*) => { [$(size_of::<$ty>(), $(std::mem::offset_of!($ty, $field),)*)*] };
    }

    #[test]
    fn both_languages_lay_the_structures_out_alike() {
        let ours = layouts! {
            Sink { 0, 1 }
            Text<'_> { 0, 1 }
            Details {
                result, subject, callee, align, opcode, flags, variant, hidden, successors, ordering, failure,
                scope, is_volatile, is_weak
            }
            Annotation<'_> { place, kind, name, text, number, pointer }
            AnnotationSink { 0, 1 }
            Manner { convention, fixed_operands, tail, marks }
            Extras<'_> {
                list, length, is_assembly, has_side_effects, assembly, constraints, manner, annotations,
                annotation_count
            }
        };
        // SAFETY: it only writes to the sink.
        let ((), theirs) = bytes(|sink| unsafe { gpufix_layouts(sink) });
        assert_eq!(Vec::from_iter(theirs.as_chunks().0.iter().map(|&it| usize::from_ne_bytes(it))), ours);
    }
}
