//! Solves one instance for each line of standard input, and answers each with a line of JSON.
//! A line is `NAME VALUE…;NAME VALUE…`, with matrices by column.

use solver::{CGRProblem, ClarabelSettings};
use std::error::Error;
use std::io::{self, BufRead, Write};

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
    for parameter in line.split(';') {
        let mut words = parameter.split(' ');
        let name = words.next().ok_or("a parameter has no name")?;
        let values = words.map(str::parse).collect::<Result<Vec<f64>, _>>()?;
        problem.set_parameter(name, &values)?;
    }
    let settings = ClarabelSettings { verbose: false, ..Default::default() };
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
    let mut output = io::stdout().lock();
    for line in io::stdin().lock().lines() {
        let reply = solve(&line?).unwrap_or_else(|error| format!(r#"{{"error":{:?}}}"#, error.to_string()));
        writeln!(output, "{reply}")?;
    }
    Ok(())
}
