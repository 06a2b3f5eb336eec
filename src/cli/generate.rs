//! `--generate`: the man page and shell completions, from the definition of the command line.

use clap::CommandFactory;
use clap_complete::Shell;

use super::args::Product;
use super::command_line::Args;
use super::{Status, output};
use crate::Error;

pub(super) fn run(product: Product) -> Status {
    let (mut command, mut text) = (Args::command(), Vec::new());
    let name = command.get_name().to_owned();
    match product {
        Product::Man => clap_mangen::Man::new(command).render(&mut text).map_err(Error::new)?,
        Product::Bash => clap_complete::generate(Shell::Bash, &mut command, name, &mut text),
        Product::Zsh => clap_complete::generate(Shell::Zsh, &mut command, name, &mut text),
        Product::Fish => clap_complete::generate(Shell::Fish, &mut command, name, &mut text),
    }
    output::write(None, &text).map(|()| true)
}
