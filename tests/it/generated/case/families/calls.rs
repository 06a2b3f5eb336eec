//! A call gives way to one of a twin that computes the same, or to the callee's body.

use super::signature::Signature;
use super::{Effect, Piece};

/// The twin takes the same arguments.
pub(super) fn renamed(piece: &mut Piece<'_, '_>) {
    let signature = Signature::choose(piece);
    define_old(piece, &signature, 0);
    let count = signature.parameters.len() + usize::from(signature.is_variadic);
    let names: Vec<_> = (0..count).map(|at| format!("%x{at}")).collect();
    let (named, blanks) = (format!("({})", names.join(", ")), format!("({})", vec!["_"; count].join(", ")));
    let operands =
        piece.choices.pick(&["(..%all)", "", "(..)", "(_, ..)", "(%first, ..%rest)", &named, &blanks]);

    let can_forward = !signature.is_variadic && !signature.has_byval();
    match piece.choices.below(6) {
        5 if can_forward => {
            through_musttail(piece, &signature);
            piece.twin(&twin(&signature, &signature.positions(), 0));
            piece.rule(&format!("@old${operands} => @new${operands}"));
        }
        4 => {
            invoke(piece, &signature);
            define_twin(piece, &signature, &signature.positions(), 0);
            let term =
                piece.choices.pick(&["invoke @new$(..%all) to ^next unwind ^pad", "@new$(..%all); br ^next"]);
            piece.rule(&format!("invoke @old$(..%all) to ^next unwind ^pad => {term}"));
        }
        3 => {
            let target = piece.choices.pick(&["%hidden", "@old$"]);
            piece.code(&format!(
                "%hidden = freeze ptr @old$\n%callee = select i1 %test, ptr {target}, ptr {target}"
            ));
            call(piece, &signature, "%callee");
            piece.rule("call(select(_, %f, %f), ..%all) => call(%f, ..%all)");
        }
        2 if piece.choices.one_in(2) => beside_a_helper(piece, &signature),
        2 if signature.result != "i32" => below_the_root(piece, &signature),
        _ => {
            call(piece, &signature, "@old$");
            define_twin(piece, &signature, &signature.positions(), 0);
            piece.rule(&format!("@old${operands} => @new${operands}"));
        }
    }
}

/// The helper replaces no call, so it has the usual convention whatever the root has.
fn beside_a_helper(piece: &mut Piece<'_, '_>, signature: &Signature) {
    call(piece, signature, "@old$");
    define_twin(piece, signature, &signature.positions(), 0);
    piece.supply("define void @helper$(i32 %x) noinline {\nret void\n}");
    piece.rule("@old$(..%all) => @helper$(1: i32); @new$(..%all)");
}

/// The call that is replaced is an operand of the root.
fn below_the_root(piece: &mut Piece<'_, '_>, signature: &Signature) {
    call(piece, signature, "@old$");
    define_twin(piece, signature, &signature.positions(), 0);
    piece.rule(&format!("sext(@old$(..%all)) => sext(@new$(..%all): {})", signature.result));
}

/// The twin takes the arguments in another order, and perhaps not the first, which nothing reads.
pub(super) fn rearranged(piece: &mut Piece<'_, '_>) {
    let signature = Signature::choose(piece);
    let first = usize::from(signature.parameters.len() > 1 && piece.choices.one_in(2));
    let mut order = signature.positions().split_off(first);
    let turn = piece.choices.below(order.len());
    order.rotate_left(turn);
    if !piece.choices.one_in(3) {
        order.reverse();
    }
    define_old(piece, &signature, first);
    define_twin(piece, &signature, &order, first);
    call(piece, &signature, "@old$");
    let list = |order: &[usize]| order.iter().map(|at| format!("%x{at}")).collect::<Vec<_>>().join(", ");
    let rest = if signature.is_variadic { ", ..%rest" } else { "" };
    piece.rule(&format!("@old$({}{rest}) => @new$({}{rest})", list(&signature.positions()), list(&order)));
}

/// The same function is called with another argument, so what was true of argument and result no longer is.
pub(super) fn shifted(piece: &mut Piece<'_, '_>) {
    let callee = piece.choices.pick(&["@id$", "@id$*"]);
    let (ty, call, rule) = piece.choices.pick(&[
        (
            "i32",
            "%r = call <?19:range(i32 0, 256) ?>i32 @id$(i32 <?19:range(i32 0, 256) ?><?returned ?>%small)\
             <?, !range !{i32 0, i32 256}?>",
            "ID(%x = and(_, 255)) => sub(ID(add(%x, 1000)), 1000)",
        ),
        (
            "float",
            "%v = call <?nofpclass(ninf nnorm) ?>float @id$(float <?nofpclass(nnorm) ?>%float)
             %r = bitcast float %v to i32",
            "ID(%x = uitofp(_)) => fneg(ID(fneg(%x)))",
        ),
        (
            "ptr",
            "%v = call <?align 8 ?>ptr @id$(ptr <?align 8 ?><?dereferenceable(8) ?>%cell)
             %r = load i32, ptr %v, align 8",
            "ID(%x = getelementptr(_, C)) where C > 1 =>
             getelementptr[type = i8](ID(getelementptr[type = i8](%x, 1: i64)): ptr, -1: i64)",
        ),
    ]);
    piece.define(&format!("define {ty} @id$({ty} %x) <?noinline ?>{{\nret {ty} %x\n}}"));
    piece.code(call);
    piece.rule(&rule.replace("ID", callee));
    if ty == "ptr" {
        piece.does(Effect::Any);
    }
}

pub(super) fn inlined(piece: &mut Piece<'_, '_>) {
    let signature = Signature::choose(piece);
    define_old(piece, &signature, 0);
    piece.claims.may_not_fire = signature.is_variadic;
    if piece.choices.one_in(4) && !signature.is_variadic && !signature.has_byval() {
        through_musttail(piece, &signature);
        piece.rule("<?@old$|@forward$?> => inline");
    } else {
        call(piece, &signature, "@old$");
        piece.claims.may_not_fire |= piece.code.contains("\"note\"");
        piece.rule("@old$ => inline");
    }
    piece.claims.has.retain(|text| text.contains("note"));
}

fn define_old(piece: &mut Piece<'_, '_>, signature: &Signature, first: usize) {
    let header = signature.header("old$", &signature.positions());
    piece.define(&format!(
        "define <?internal ?>{header} <?nounwind willreturn ?>{{\n{}\n}}",
        signature.body(first)
    ));
}

fn twin(signature: &Signature, order: &[usize], first: usize) -> String {
    format!("define {} noinline {{\n{}\n}}", signature.header("new$", order), signature.body(first))
}

/// A twin that the module knows may have a convention of its own.
fn define_twin(piece: &mut Piece<'_, '_>, signature: &Signature, order: &[usize], first: usize) {
    let mut own = signature.clone();
    if !own.is_variadic {
        own.convention = piece.choices.pick(&["", "fastcc ", "coldcc "]);
    }
    if own.is_variadic {
        piece.output_has(", ...) @new$(");
    }
    match piece.choices.below(3) {
        0 => piece.supply(&twin(signature, order, first)),
        1 => piece.define(&twin(&own, order, first)),
        _ => {
            piece.declare(&own.header("new$", order));
            piece.supply(&twin(&own, order, first));
        }
    }
}

fn call(piece: &mut Piece<'_, '_>, signature: &Signature, callee: &str) {
    let marker = if signature.has_byval() { "<?notail ?>" } else { "<?|tail |notail ?>" };
    let mut line = format!("%v = {marker}call {}", signature.call(callee));
    if piece.choices.one_in(4) {
        line += "convergent ";
        piece.output_has("convergent");
    }
    if piece.choices.one_in(4) {
        line += "[ \"note\"(i32 %b) ]";
        piece.output_has("[ \"note\"(i32 %b) ]");
        piece.does(Effect::Any);
    }
    piece.code(&format!("{line}\n{}", signature.widen()));
}

fn invoke(piece: &mut Piece<'_, '_>, signature: &Signature) {
    piece.declare("i32 @personality(...)");
    piece.code(&format!(
        "%v = invoke {} to label %next unwind label %pad
         pad:
         %caught = landingpad {{ ptr, i32 }} cleanup
         ret i32 0
         next:
         {}",
        signature.call("@old$"),
        signature.widen()
    ));
}

fn through_musttail(piece: &mut Piece<'_, '_>, signature: &Signature) {
    let header = |name| signature.header(name, &signature.positions());
    piece.define(&format!(
        "define {} {{\n%v = musttail call {}\nret {} %v\n}}",
        header("forward$"),
        header("old$"),
        signature.result
    ));
    piece.code(&format!("%v = call {}\n{}", signature.call("@forward$"), signature.widen()));
    piece.output_has("musttail call");
}
