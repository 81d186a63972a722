//! Prints and saves what a launch left in its arguments.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::npy;
use super::view::View;

#[derive(clap::Args)]
pub struct OutputArguments {
    /// Print all of this argument after the launch
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
    /// Write this argument to a file after the launch: for NumPy if its name ends in .npy, and else as plain bytes
    #[arg(long, value_name = "NAME=FILE", value_parser = name_and_file)]
    save: Vec<(String, PathBuf)>,
    /// Let --save replace a file
    #[arg(long, requires = "save")]
    overwrite: bool,
}

fn name_and_file(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=')
        .map(|(name, file)| (name.into(), file.into()))
        .ok_or("expected an argument's name, `=` and a file")
}

/// The index of an argument's view.
pub fn find(views: &[View], name: &str) -> Result<usize> {
    views.iter().position(|view| view.name == name).with_context(|| {
        let names = Vec::from_iter(views.iter().map(|view| format!("`{}`", view.name))).join(", ");
        format!("the kernel has no buffer or image `{name}`; it has {}", if views.is_empty() { "none" } else { &names })
    })
}

pub fn print(view: &View, memory: &[Vec<u8>], may_shorten: bool) -> io::Result<()> {
    writeln!(io::stdout(), "{} ={}", view.name, view.array(&memory[view.owner]).show(may_shorten))
}

impl OutputArguments {
    pub fn is_empty(&self) -> bool {
        self.print.is_empty() && self.save.is_empty()
    }

    /// Finds mistakes before the launch, which may take long.
    pub fn check(&self, views: &[View]) -> Result<()> {
        for name in self.print.iter().chain(self.save.iter().map(|(name, _)| name)) {
            find(views, name)?;
        }
        for (_, path) in &self.save {
            ensure!(self.overwrite || !path.exists(), "{} exists; give --overwrite to replace it", path.display());
        }
        Ok(())
    }

    /// `memory` has the bytes of each of the launch's objects.
    pub fn write(&self, views: &[View], memory: &[Vec<u8>]) -> Result<()> {
        for (name, path) in &self.save {
            let view = &views[find(views, name)?];
            let array = view.array(&memory[view.owner]);
            let bytes = if path.extension().is_some_and(|it| it == "npy") { npy::encode(&array) } else { array.bytes };
            let file = if self.overwrite { File::create(path) } else { File::create_new(path) };
            file.and_then(|mut file| file.write_all(&bytes))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        self.print.iter().try_for_each(|name| Ok(print(&views[find(views, name)?], memory, false)?))
    }
}
