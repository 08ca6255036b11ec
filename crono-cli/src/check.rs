//! `crono check` and `crono sql`: the build script's work, without Cargo.

use crono::__private::{Exit, Output, PlacedLoads, pipeline_of, warn};
use crono_core::diagnostic::Message;
use crono_core::model::{CompiledPipeline, counted, listed};
use crono_core::project::UnreadLoads;
use serde_json::json;

use crate::Crate;
use crate::failure::Failure;

pub fn check(package: &Crate, output: &Output) -> Result<(), Failure> {
    let pipeline = compile(package)?;
    output.write(&format!(
        "Checked {} for {}.\n",
        counted(pipeline.loads.len() as u64, "load"),
        listed(&pipeline.engines)
    ));
    Ok(())
}

pub fn check_as_json(package: &Crate, output: &Output) -> Result<(), Failure> {
    let folder = package.folder()?;
    let (compilation, unread) =
        (crono_core::pipeline::compile(&folder), UnreadLoads::find(&folder).map(|it| it.warning()));
    let entry = |Message { severity, text, help, place }: &Message| {
        json!({
            "file": place.as_ref().map(|place| &place.file),
            "range": place.as_ref().map(|place| json!({ "start": place.start, "end": place.end })),
            "severity": severity,
            "message": text,
            "help": help,
        })
    };
    let diagnostics = Vec::from_iter(compilation.messages().chain(&unread).map(entry));
    output.write(&format!("{:#}\n", json!({ "diagnostics": diagnostics })));
    let failure = |errors: &[Message]| {
        Failure::Own(Exit::Failure, format!("the check has found {}", counted(errors.len() as u64, "error")))
    };
    compilation.pipeline().map(drop).map_err(failure)
}

pub fn sql(package: &Crate, loads: &PlacedLoads, engine: Option<&str>, output: &Output) -> Result<(), Failure> {
    output.sql(&pipeline_of("", compile(package)?).sql(engine, &loads.options())?);
    Ok(())
}

fn compile(package: &Crate) -> Result<CompiledPipeline, Failure> {
    let folder = package.folder()?;
    let compilation = crono_core::pipeline::compile(&folder);
    UnreadLoads::find(&folder).iter().for_each(|unread| warn(&format!("warning: {}\n", unread.warning())));
    compilation.warnings.iter().for_each(|warning| warn(&format!("warning: {warning}\n")));
    compilation.pipeline().cloned().map_err(|errors| {
        let errors: Vec<String> = errors.iter().map(ToString::to_string).collect();
        Failure::Own(Exit::Failure, errors.join("\n\nerror: "))
    })
}
