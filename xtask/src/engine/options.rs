//! The SCons options of each build. Changing one can recompile the whole engine.

use super::{Custom, Target};
use crate::prerequisites::Need;
use crate::prerequisites::Probe::{Header, PkgConfig};

/// Godot's name for this system.
pub const HOST_PLATFORM: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "windows",
    (_, true) => "macos",
    _ => "linuxbsd",
};

/// A library that Debian's repack leaves out of `thirdparty/`.
pub struct SystemLibrary {
    /// As in the option `builtin_NAME`.
    name: &'static str,
    pub need: Option<Need>,
}

const fn library(name: &'static str, pkg_config: &'static str, package: &'static str) -> SystemLibrary {
    SystemLibrary { name, need: Some(Need(PkgConfig(pkg_config), package)) }
}

const CORE_LIBRARIES: &[SystemLibrary] = &[
    library("brotli", "libbrotlidec", "libbrotli-dev"),
    SystemLibrary { name: "certs", need: None },
    library("freetype", "freetype2", "libfreetype-dev"),
    library("libpng", "libpng16", "libpng-dev"),
    SystemLibrary { name: "mbedtls", need: Some(Need(Header("mbedtls/version.h"), "libmbedtls-dev")) },
    library("pcre2", "libpcre2-32", "libpcre2-dev"),
    library("zlib", "zlib", "zlib1g-dev"),
    library("zstd", "libzstd", "libzstd-dev"),
];

const WINDOWED_LIBRARIES: &[SystemLibrary] = &[
    library("enet", "libenet", "libenet-dev"),
    library("graphite", "graphite2", "libgraphite2-dev"),
    library("harfbuzz", "harfbuzz-icu", "libharfbuzz-dev"),
    library("icu4c", "icu-i18n", "libicu-dev"),
    library("libogg", "ogg", "libogg-dev"),
    library("libtheora", "theora", "libtheora-dev"),
    library("libvorbis", "vorbis", "libvorbis-dev"),
    library("libwebp", "libwebp", "libwebp-dev"),
    library("miniupnpc", "miniupnpc", "libminiupnpc-dev"),
];

/// Their libraries are missing from the repack, and too old or not to be found in Debian 12.
const MODULES_LOST_TO_REPACK: &[&str] = &["raycast", "openxr", "jpg", "websocket", "navigation_3d"];

const FEATURES_LOST_TO_REPACK: &[(&str, &str)] =
    &[("wayland", "Wayland"), ("sdl", "SDL (game controllers)"), ("static_icu_data", "built-in ICU data")];

/// What the engine's test scripts and the benchmarks use.
const HEADLESS_MODULES: &[&str] = &[
    "gdscript",
    "gdscript_suite",
    "regex",
    "mbedtls",
    "freetype",
    "text_server_fb",
    "noise",
    "godot_physics_2d",
    "godot_physics_3d",
];

const EDITOR_MODULES: &[&str] = &["svg", "jsonrpc"];

const DRIVERS: &[&str] = &[
    "vulkan",
    "opengl3",
    "x11",
    "wayland",
    "alsa",
    "pulseaudio",
    "dbus",
    "speechd",
    "fontconfig",
    "udev",
    "sdl",
    "accesskit",
];

pub fn system_libraries(headless: bool) -> impl Iterator<Item = &'static SystemLibrary> {
    CORE_LIBRARIES.iter().chain(if headless { &[] } else { WINDOWED_LIBRARIES })
}

pub fn for_build(repack: bool, headless: bool, target: Target) -> Vec<String> {
    // Templates refuse `--path` unless path overrides are on.
    let mut options =
        vec![format!("platform={HOST_PLATFORM}"), "scu_build=yes".into(), "disable_path_overrides=no".into()];
    options.push(format!("target={}", target.name()));
    if repack {
        options.extend(system_libraries(headless).map(|library| format!("builtin_{}=no", library.name)));
    }
    if headless {
        let editor_modules = if target == Target::Editor { EDITOR_MODULES } else { &[] };
        options.extend(["modules_enabled_by_default=no", "disable_xr=yes"].map(String::from));
        options.extend(HEADLESS_MODULES.iter().chain(editor_modules).map(|name| format!("module_{name}_enabled=yes")));
        options.extend(DRIVERS.iter().map(|name| format!("{name}=no")));
    } else if repack {
        options.extend(MODULES_LOST_TO_REPACK.iter().map(|name| format!("module_{name}_enabled=no")));
        options.extend(FEATURES_LOST_TO_REPACK.iter().map(|(name, _)| format!("{name}=no")));
    }
    options
}

/// What a windowed build of the repack lacks, unless the user turns it on.
pub fn lost_to_repack(custom: &Custom) -> String {
    let modules =
        MODULES_LOST_TO_REPACK.iter().filter(|name| custom.value(&format!("module_{name}_enabled")).is_none());
    let features = FEATURES_LOST_TO_REPACK.iter().filter(|(name, _)| custom.value(name).is_none());
    let names = modules.map(|name| format!("module {name}")).chain(features.map(|(_, what)| (*what).to_owned()));
    names.collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windowed_build_of_upstream_keeps_every_module_and_library() {
        let options = for_build(false, false, Target::Editor);
        assert_eq!(options[1..], ["scu_build=yes", "disable_path_overrides=no", "target=editor"]);
    }

    #[test]
    fn only_headless_builds_carry_the_script_suite() {
        let has_suite = |headless| {
            for_build(true, headless, Target::TemplateDebug).contains(&"module_gdscript_suite_enabled=yes".into())
        };
        assert!(has_suite(true));
        assert!(!has_suite(false));
    }
}
