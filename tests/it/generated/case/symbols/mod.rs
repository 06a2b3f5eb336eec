//! Makes a case whose rules change functions, parameters, results, variables and aliases.
//!
//! Its module is a few functions that call each other. Every rule keeps the meaning of any such module, so rules
//! and module are chosen apart. In the texts, `$` stands for a suffix that no other case has.

mod body;
mod function;
mod kinds;
mod rules;
mod variables;

use self::body::Body;
use self::function::Function;
pub(crate) use self::rules::SYMBOL_RULES;
use super::choices::Choices;
use super::{ADDED, Case, PIECE_BYTES, debug};

const MAX_FUNCTIONS: usize = 5;

/// The rules, the variables, the signatures and each body have their own run of bytes.
pub(crate) const SYMBOL_BYTES: usize = PIECE_BYTES * (MAX_FUNCTIONS + 5);

const ENTRY: &str = "(i32 %a, i32 %b, i32 %c, ptr %memory)";

const DECLARATIONS: &str = "declare void @tally(i32)
declare i32 @personality(...)
declare i32 @lane$() nounwind willreturn memory(none)
declare ptr @base$() nounwind willreturn memory(none)
declare void @llvm.va_start(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
";

const SUPPLIED: &str = "@based$ = internal global i32 11
define i32 @lane$() {\nret i32 19\n}
define ptr @base$() {\nret ptr @based$\n}
define void @mark$(i32 %a, i32 %b, i32 %c, ptr %memory) {\nret void\n}
";

/// Where the functions are defined.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    Input,
    Library,
    /// A rule also calls into the library, when earlier ones may have changed what was linked at first.
    LibraryTwice,
}

impl Case {
    /// Cases with different numbers can be linked together.
    pub(crate) fn of_symbols(input: &[u8], number: usize) -> Self {
        let run = |position: usize| Choices::new(input.get(position * PIECE_BYTES..).unwrap_or_default());
        let choices = &mut run(0);
        let home = choices.pick(&[Home::Input, Home::Input, Home::Input, Home::Library, Home::LibraryTwice]);
        let (has_debug_info, is_recursive) = (choices.one_in(3), choices.one_in(2));
        let count = 1 + choices.below(MAX_FUNCTIONS);
        let (mut code, mut lists) = variables::define(choices);

        let choices = &mut run(1);
        let functions = Vec::from_iter((0..count).map(|it| Function::choose(choices, it, is_recursive)));
        for (position, function) in functions.iter().enumerate() {
            let choices = &mut run(2 + position);
            let callees = if is_recursive { &functions[..] } else { &functions[position + 1..] };
            let body = Body::of_function(choices, function, callees);
            code += &function.define(choices, &body);
            function.enlist(&mut lists);
        }
        let mut entry = |name: &str, position| {
            let body = Body::of_entry(&mut run(position), &functions);
            code += &format!("define i32 @{name}{ENTRY} personality ptr @personality {{\n{body}}}\n");
        };
        entry(if home == Home::Input { "case$" } else { "first$" }, MAX_FUNCTIONS + 2);
        if home == Home::LibraryTwice {
            entry("second$", MAX_FUNCTIONS + 3);
        }

        let suffix = number.to_string();
        let finish = |text: &str| {
            let text = text.replace('$', &suffix).replace(function::COMDAT, "$");
            String::from_iter(text.lines().map(|line| line.trim().to_owned() + "\n"))
        };
        let mut code = finish(&code);
        if has_debug_info {
            code = debug::describe(&code);
        }
        code += &finish(&format!("{lists}{DECLARATIONS}"));
        let (rules, claims) = rules::choose(&mut run(MAX_FUNCTIONS + 4), home == Home::LibraryTwice);
        let (module, library) = match home {
            Home::Input => (code, String::new()),
            _ => (finish(&user_of_library(home)), code),
        };
        let (entry, supplied) = (format!("case{number}"), finish(SUPPLIED));
        Case { rules: finish(&rules), module, library, supplied, entry, claims }
    }
}

fn user_of_library(home: Home) -> String {
    let later = match home {
        Home::LibraryTwice => format!("call void @mark${ENTRY}\n{ADDED}call i32 @second${ENTRY}"),
        _ => String::new(),
    };
    format!(
        "declare i32 @first${ENTRY}
         declare void @mark${ENTRY}
         {ADDED}declare i32 @second${ENTRY}
         define i32 @case${ENTRY} {{
         %r = call i32 @first${ENTRY}
         {later}
         ret i32 %r
         }}"
    )
}
