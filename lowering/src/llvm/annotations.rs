//! Attributes and metadata, from LLVM and back.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::rc::Rc;

use engine::ir::{Annotations, Attributes, Bundle, Setting, Tail};
use rustc_hash::FxHashMap;

use super::handle::Handle;
use super::shim::{self, Annotation, AnnotationKind, AnnotationSink, Manner};
use super::type_handle::TypeHandle;
use super::types::Types;

/// By the numbers of LLVM's `TailCallKind`.
const TAILS: [Tail; 4] = [Tail::Unmarked, Tail::May, Tail::Must, Tail::Never];

/// The low bits of a foreign setting, which its address leaves free, say what it points at.
const FOREIGN_TAGS: usize = 0b11;

fn foreign_tag(is_node: bool, name: &str) -> usize {
    match name {
        _ if is_node => 0,
        "range" => 1,
        "initializes" => 2,
        _ => 3,
    }
}

/// A rule can carry a foreign setting to any name, and LLVM would take it for what that name holds.
pub(super) fn check_foreign(annotations: &Annotations) -> Result<(), String> {
    if let Some((name, _)) =
        annotations.metadata.iter().find(|(name, _)| ["dbg", "DIAssignID"].contains(name))
    {
        return Err(format!("`!{name}` is debug information, which a rule cannot write"));
    }
    let attributes = annotations.operands.iter().chain([&annotations.function, &annotations.result]);
    for (is_node, all) in attributes.map(|it| (false, it)).chain([(true, &annotations.metadata)]) {
        for (name, setting) in all.iter() {
            if matches!(setting, Setting::Foreign(address) if address & FOREIGN_TAGS != foreign_tag(is_node, name))
            {
                let sigil = if is_node { "!" } else { "" };
                return Err(format!(
                    "`{sigil}{name}` cannot hold what was matched under another kind of name"
                ));
            }
        }
    }
    Ok(())
}

/// Whether a `!tbaa` tag says that its memory never changes, or may say so.
pub(super) fn is_immutable(tag: &Setting) -> bool {
    let Setting::Foreign(address) = tag else { return true };
    // SAFETY: metadata is a node of a live context, and its address has no tag.
    unsafe { shim::gpufix_is_immutable(with_exposed_provenance_mut(*address)) }
}

struct Reader<'a> {
    types: &'a Types,
    annotations: Annotations,
}

/// Collects what a function of the shim reports.
pub(super) fn collect(types: &Types, report: impl FnOnce(AnnotationSink)) -> Annotations {
    unsafe extern "C" fn add(target: *mut c_void, annotation: &Annotation<'_>) {
        // SAFETY: the target is the reader below, which outlives the call that is given the sink.
        unsafe { (*target.cast::<Reader<'_>>()).add(annotation) }
    }
    let mut reader = Reader { types, annotations: Annotations::default() };
    report(AnnotationSink((&raw mut reader).cast(), add));
    reader.annotations
}

/// The annotations that have been read and are only attributes, which many functions and calls have in common.
#[derive(Default)]
pub(super) struct Shared(RefCell<FxHashMap<(NonZeroUsize, Manner), Rc<Annotations>>>);

impl Shared {
    pub(super) fn read(&self, types: &Types, value: Handle) -> Rc<Annotations> {
        let mut manner = Manner::default();
        shim::gpufix_read_manner(value, &mut manner);
        let read = || {
            Rc::new(Annotations {
                convention: manner.convention,
                fixed_operands: manner.fixed_operands.try_into().ok(),
                tail: TAILS[usize::from(manner.tail)],
                marks: manner.marks,
                ..collect(types, |sink| shim::gpufix_read_annotations(value, sink))
            })
        };
        match shim::gpufix_only_attributes(value) {
            Some(list) => self.0.borrow_mut().entry((list, manner)).or_insert_with(read).clone(),
            None => read(),
        }
    }
}

impl Reader<'_> {
    fn add(&mut self, annotation: &Annotation<'_>) {
        let mut name = annotation.name.borrow();
        let setting = match annotation.kind {
            AnnotationKind::Present => Setting::Present,
            AnnotationKind::Number => Setting::Number(annotation.number),
            // SAFETY: the kind says what the pointer is.
            AnnotationKind::OfType => {
                Setting::Type(self.types.read(unsafe { TypeHandle::new(annotation.pointer.cast()) }))
            }
            AnnotationKind::Foreign => {
                let is_node = annotation.place == Annotation::IN_METADATA;
                Setting::Foreign(annotation.pointer.expose_provenance() | foreign_tag(is_node, &name))
            }
            AnnotationKind::String => {
                name = ["\"", &name, "\""].concat().into();
                Setting::Text(annotation.text.borrow().into())
            }
        };
        let all = &mut self.annotations;
        match annotation.place {
            Annotation::ON_FUNCTION => all.function.set(&name, setting),
            Annotation::ON_RESULT => all.result.set(&name, setting),
            Annotation::IN_METADATA => all.metadata.set(&name, setting),
            Annotation::IN_BUNDLES => {
                all.bundles.push(Bundle { tag: name.into(), length: annotation.number as usize })
            }
            place => all.operand_mut((place - Annotation::ON_OPERAND) as usize).set(&name, setting),
        }
    }
}

/// Annotations as the shim takes them.
pub(super) struct Listed<'a> {
    pub(super) manner: Manner,
    pub(super) all: Vec<Annotation<'a>>,
}

impl<'a> Listed<'a> {
    pub(super) fn new(types: &Types, annotations: &'a Annotations) -> Self {
        let own = [&annotations.function, &annotations.result, &annotations.metadata].into_iter();
        let places =
            (Annotation::ON_FUNCTION..).zip(own).chain((Annotation::ON_OPERAND..).zip(&annotations.operands));
        let each = |(place, attributes): (u32, &'a Attributes)| {
            attributes.iter().map(move |(name, setting)| annotation(types, place, name, setting))
        };
        let bundles = annotations.bundles.iter().map(|Bundle { tag, length }| Annotation {
            number: *length as u64,
            ..annotation(types, Annotation::IN_BUNDLES, tag, &Setting::Present)
        });
        let manner = Manner {
            convention: annotations.convention,
            fixed_operands: annotations.fixed_operands.map_or(-1, |count| count as i32),
            tail: TAILS.iter().position(|&tail| tail == annotations.tail).unwrap_or(0) as u8,
            marks: annotations.marks,
        };
        Listed { manner, all: places.flat_map(each).chain(bundles).collect() }
    }

    pub(super) fn write(&self, value: Handle) {
        // SAFETY: the value is a live instruction or function, and each foreign setting came from its context.
        unsafe { shim::gpufix_write_annotations(value, &self.manner, self.all.as_ptr(), self.all.len()) }
    }
}

fn annotation<'a>(types: &Types, place: u32, name: &'a str, setting: &'a Setting) -> Annotation<'a> {
    let kind = AnnotationKind::Present;
    let plain =
        Annotation { place, kind, name: name.into(), text: "".into(), number: 0, pointer: null_mut() };
    match setting {
        Setting::Present => plain,
        Setting::Number(number) => Annotation { kind: AnnotationKind::Number, number: *number, ..plain },
        Setting::Type(ty) => {
            Annotation { kind: AnnotationKind::OfType, pointer: types.export(ty).raw().cast(), ..plain }
        }
        Setting::Foreign(address) => Annotation {
            kind: AnnotationKind::Foreign,
            pointer: with_exposed_provenance_mut(*address & !FOREIGN_TAGS),
            ..plain
        },
        Setting::Node(_) => unreachable!("the engine has each node made before it is attached"),
        Setting::Text(text) => {
            let name = name[1..name.len() - 1].into();
            Annotation { kind: AnnotationKind::String, name, text: (&**text).into(), ..plain }
        }
    }
}
