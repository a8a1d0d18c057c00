//! Solves one instance for each line of standard input, and answers each with a line of JSON.
//! A line is `NAME VALUES;NAME VALUES`: little-endian doubles in hexadecimal, with matrices by column.

use solver::{CGRProblem, ClarabelSettings};
use std::error::Error;
use std::io::{self, BufRead, BufReader, BufWriter, Write};

/// JSON has no NaN or infinity, so a vector with one is null.
fn json(values: &[f64]) -> String {
    if values.iter().all(|value| value.is_finite()) {
        format!("{values:?}")
    } else {
        "null".to_owned()
    }
}

fn solve(line: &str) -> Result<String, Box<dyn Error>> {
    let mut problem = CGRProblem::new();
    for parameter in line.trim_end().split(';') {
        let (name, digits) = parameter.split_once(' ').ok_or("no values")?;
        let mut values = Vec::new();
        for word in digits.as_bytes().chunks(16) {
            let bits = u64::from_str_radix(std::str::from_utf8(word)?, 16)?;
            values.push(f64::from_bits(bits.swap_bytes()));
        }
        problem.set_parameter(name, &values)?;
    }
    let settings = ClarabelSettings {
        verbose: false,
        ..Default::default()
    };
    let solution = problem.solve_with_settings(settings)?;
    Ok(format!(
        r#"{{"value":{{"status":"{}","iterations":{},"x":{},"duals":{}}}}}"#,
        solution.status,
        solution.iterations,
        json(&problem.extract_x(&solution.x)?),
        json(&solution.z),
    ))
}

fn main() -> io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    let mut output = BufWriter::new(io::stdout());
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        match solve(&line) {
            Ok(reply) => writeln!(output, "{reply}")?,
            Err(error) => writeln!(output, r#"{{"error":{:?}}}"#, error.to_string())?,
        }
        // Replies go out together, until the next read might wait.
        if !input.buffer().contains(&b'\n') {
            output.flush()?;
        }
        line.clear();
    }
    Ok(())
}
