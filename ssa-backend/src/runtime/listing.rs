//! Assembly listings. They come from the system's `objdump`, since a disassembler's tables would be in every game.

use std::io::{self, Write};
use std::process::Command;

use crate::{Error, host};

pub(super) fn list(code: &[u8], instruction_bytes: usize) -> Result<String, Error> {
    let program = std::env::var_os("OBJDUMP").unwrap_or_else(|| "objdump".into());
    let mut text = disassemble(Command::new(&program), &code[..instruction_bytes]).map_err(|error| {
        Error::Listing(format!("cannot use {} ({error}); OBJDUMP may name GNU objdump", program.display()))
    })?;
    // Constants are aligned, so the first word may begin with the end of the last instruction.
    let first = instruction_bytes / 8;
    for (index, bytes) in code.chunks(8).enumerate().skip(first).filter(|_| instruction_bytes < code.len()) {
        let word = bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        text += &format!("{:4x}:\t.quad {word:#x}\n", 8 * index);
    }
    Ok(text)
}

fn disassemble(mut objdump: Command, instructions: &[u8]) -> io::Result<String> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(instructions)?;
    objdump.args(["--disassemble-all", "--disassemble-zeroes", "--target=binary", "--no-show-raw-insn"]);
    let output = objdump.args(host::OBJDUMP_OPTIONS).arg(file.path()).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.lines().filter(|line| line.contains(":\t")).flat_map(|line| [line, "\n"]).collect())
}
