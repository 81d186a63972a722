//! The manual page and the shells' completions, made from the command's own definition.

use std::io;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

pub fn completions(mut command: Command, shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "clift", &mut script);
    script
}

/// One page, with a section for each subcommand.
pub fn page(command: Command) -> io::Result<Vec<u8>> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let whole = Man::new(command.clone());
    let mut page = Vec::new();
    whole.render_title(&mut page)?;
    whole.render_name_section(&mut page)?;
    whole.render_synopsis_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let part = Man::new(subcommand.clone());
        let mut text = Vec::new();
        part.render_synopsis_section(&mut text)?;
        part.render_description_section(&mut text)?;
        part.render_options_section(&mut text)?;
        let title = format!(".SH {}\n", subcommand.get_name().to_uppercase());
        page.extend([title, String::from_utf8_lossy(&text).replace("\n.SH ", "\n.SS ")].concat().bytes());
    }
    Ok(page)
}
