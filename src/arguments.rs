//! The options that the command lists under "Rules", for a caller that is not the command.

use std::ffi::OsString;

use lexopt::{Arg, Parser, ValueExt};

use crate::{Builder, Error};

const OPTIONS: [&str; 11] = [
    "--patterns",
    "--target",
    "--link",
    "-I",
    "--set",
    "--stage",
    "--kernel",
    "--allow-illegal",
    "--disable",
    "--fuel",
    "--verify-each",
];

pub(crate) const NO_RULES: &str = "there are no rules: give `--patterns FILE` or `--target FILE`";

/// The name and the value in `macos=15`.
pub(crate) fn fact(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("a fact is set as in `--set macos=15`")?;
    Ok((name.trim().into(), value.trim().into()))
}

pub(crate) fn parse(arguments: Vec<OsString>) -> Result<Builder, Error> {
    let (mut parser, mut builder) = (Parser::from_args(arguments), Builder::default());
    let (mut has_work, mut has_target) = (false, false);
    while let Some(argument) = parser.next().map_err(Error::new)? {
        let option = match argument {
            Arg::Long(name) => format!("--{name}"),
            Arg::Short(letter) => format!("-{letter}"),
            Arg::Value(_) => return Err(Error::new(argument.unexpected())),
        };
        if option == "--target" && has_target {
            return Err(Error::new("`--target` is given twice"));
        }
        has_target |= option == "--target";
        has_work |= matches!(&*option, "--patterns" | "--target" | "--link");
        builder = apply(builder, &option, &mut parser).map_err(|error| match error {
            lexopt::Error::UnexpectedOption(_) => Error::unknown("option", &option, OPTIONS),
            error => Error::new(error),
        })?;
    }
    if has_work { Ok(builder) } else { Err(Error::new(NO_RULES)) }
}

fn apply(builder: Builder, option: &str, parser: &mut Parser) -> Result<Builder, lexopt::Error> {
    Ok(match option {
        "--patterns" => builder.patterns(parser.value()?),
        "--target" => builder.target(parser.value()?),
        "--link" => builder.link(parser.value()?),
        "-I" => builder.include(parser.value()?),
        "--set" => {
            let (name, value) = parser.value()?.parse_with(fact)?;
            builder.set(name, value)
        }
        "--stage" => builder.stage(parser.value()?.string()?),
        "--kernel" => builder.kernel(parser.value()?.string()?),
        "--allow-illegal" => builder.allow_illegal(true),
        "--disable" => builder.disable(parser.value()?.string()?),
        "--fuel" => builder.fuel(parser.value()?.parse()?),
        "--verify-each" => builder.verify_each(true),
        _ => return Err(lexopt::Error::UnexpectedOption(option.into())),
    })
}

#[cfg(all(test, feature = "command"))]
mod tests {
    use clap::{Args, FromArgMatches};

    use super::*;
    use crate::cli::Rules;

    #[test]
    fn each_option_of_the_command_means_the_same_here() {
        let command = Rules::augment_args(clap::Command::new("rules").no_binary_name(true));
        let (mut names, mut words) = (Vec::new(), Vec::new());
        for (number, option) in command.get_arguments().enumerate() {
            let short = || format!("-{}", option.get_short().unwrap());
            let name = option.get_long().map_or_else(short, |long| format!("--{long}"));
            words.push(name.clone());
            if option.get_action().takes_values() {
                words.push(if name == "--set" { "a = b".into() } else { number.to_string() });
            }
            names.push(name);
        }
        assert_eq!(names, OPTIONS);
        let theirs = Rules::from_arg_matches(&command.get_matches_from(&words)).unwrap().builder();
        let ours = parse(words.into_iter().map(Into::into).collect()).unwrap();
        assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
    }
}
