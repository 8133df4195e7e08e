//! `cargo xtask package`: the editor and its export templates, laid out so that the editor finds them.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::build_godot::demo;
use crate::archive::{self, Entry};
use crate::engine::{BuildArgs, Built, Custom, Engine, Flavor, HOST_PLATFORM, Target};
use crate::progress::step;
use crate::{Cache, Project, files, prerequisites};

/// With its own version the editor has its own folder of templates, and never exports with Godot's stock ones.
const VERSION_OPTION: &str = "gdscript_jit_version=yes";
/// As in Godot's own templates, a shipped game runs no other project than its own.
const TEMPLATE_OPTION: &str = "disable_path_overrides=yes";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to put them in. Its other files stay
    #[arg(long, value_name = "DIR", default_value = "godot-jit")]
    output: PathBuf,
    /// An option for SCons that only the templates get, such as `build_profile=FILE`; may be given several times
    #[arg(long = "template-option", value_name = "OPTION", allow_hyphen_values = true)]
    template_options: Vec<String>,
    #[command(flatten)]
    build: BuildArgs,
}

pub fn run(project: &Project, cache: &Cache, args: &Args) -> Result<()> {
    let parse = |parts: &[&[String]]| Custom::parse(&parts.concat(), args.build.source.godot_dir());
    let for_editor = parse(&[&[VERSION_OPTION.into()], &args.build.scons])?;
    let for_templates =
        parse(&[&[VERSION_OPTION.into(), TEMPLATE_OPTION.into()], &args.build.scons, &args.template_options])?;
    let platform = for_templates.value("platform").unwrap_or(HOST_PLATFORM);
    ensure!(
        ["linuxbsd", "linux", "windows"].contains(&platform),
        "only Linux and Windows templates can be packed. For {platform}, run `patch --apply` and follow Godot's manual"
    );
    let output = path::absolute(&args.output)?;
    fs::create_dir_all(&output).with_context(|| format!("--output: cannot create {}", output.display()))?;

    let flavor = Flavor { patches: args.build.patches.select(), headless: false };
    let source = args.build.source.select(project, cache)?;
    prerequisites::ensure(&flavor.needs(&source))?;
    let engine = Engine::prepare(project, cache, &source, flavor)?;
    let editor = engine.build_with(Target::Editor, &for_editor)?;
    demo::show(&editor, true)?;

    let version = &editor.version;
    let templates = output.join("editor_data/export_templates").join(version);
    for target in [Target::TemplateDebug, Target::TemplateRelease] {
        let built = engine.build_with(target, &for_templates)?;
        ensure!(
            built.version == *version,
            "the editor is {version} but the templates are {}; give such options after `--`, for both",
            built.version
        );
        add_template(&built, target.kind(), &templates)?;
    }
    files::write_if_changed(&templates.join(VERSION_FILE), format!("{version}\n"))?;
    let binary = output.join(if editor.platform == "windows" { "godot.exe" } else { "godot" });
    copy(&editor.binary, &binary)?;
    // This has the editor keep its data, templates included, beside itself.
    files::write_if_changed(&output.join("._sc_"), "")?;

    step!("Packing the templates of Godot {version}");
    let bundle = output.join(format!("godot-{version}-templates.tpz"));
    let entry = |name: PathBuf| Entry {
        name: format!("templates/{}", files::portable(&name)),
        executable: name != Path::new(VERSION_FILE),
        file: templates.join(name),
    };
    archive::write(&bundle, &files::list(&templates)?.into_iter().map(entry).collect::<Vec<_>>())?;
    println!("{}\n{}", bundle.display(), binary.display());
    Ok(())
}

const VERSION_FILE: &str = "version.txt";

/// The names are those of each export platform's `get_template_file_name`.
fn add_template(built: &Built, kind: &str, folder: &Path) -> Result<()> {
    let Built { binary, arch, .. } = built;
    if built.platform != "windows" {
        return copy(binary, &folder.join(format!("linux_{kind}.{arch}")));
    }
    let console = binary.with_extension("console.exe");
    if console.exists() {
        copy(&console, &folder.join(format!("windows_{kind}_{arch}_console.exe")))?;
    }
    copy(binary, &folder.join(format!("windows_{kind}_{arch}.exe")))
}

/// The old file may be running.
fn copy(from: &Path, to: &Path) -> Result<()> {
    files::replace(to, &files::read(from)?)?;
    Ok(fs::set_permissions(to, fs::metadata(from)?.permissions())?)
}
