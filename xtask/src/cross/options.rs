//! The SCons options of each port, on top of those of a headless build.

use super::{Platform, Port};
use crate::engine::Custom;

/// The least that runs the suites. An emulator is several times slower on code that is not optimised at all.
const SMALL: &str = "optimize=custom debug_symbols=no brotli=no disable_3d=yes disable_advanced_gui=yes \
    disable_physics_2d=yes disable_navigation_2d=yes module_regex_enabled=no module_freetype_enabled=no \
    module_text_server_fb_enabled=no module_noise_enabled=no module_godot_physics_2d_enabled=no \
    module_godot_physics_3d_enabled=no builtin_pcre2=yes";

/// Debian's repack gets the libraries that it lacks from `scripts/cross-tools`.
pub(super) fn custom(platform: &Platform, is_repack: bool) -> Custom {
    let libraries = platform.folder.join("lib");
    let mut custom = Custom::default();
    let mut flags = "-O1".to_owned();
    let own = match platform.port {
        Port::Baseline => return custom,
        Port::Double => "precision=double",
        Port::Arm64 => {
            custom.variables.push(("PKG_CONFIG_PATH".into(), libraries.join("pkgconfig").into()));
            "arch=arm64 CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ builtin_freetype=yes"
        }
        Port::Windows => {
            if is_repack {
                flags += &format!(" -I{}", platform.folder.join("include").display());
                // These flags come before the objects, which would then find nothing in an ordinary archive.
                let archive = libraries.join("libthirdparty.a");
                custom
                    .options
                    .push(format!("linkflags=-Wl,--whole-archive {} -Wl,--no-whole-archive", archive.display()));
            }
            "platform=windows arch=x86_64 d3d12=no windows_subsystem=console"
        }
    };
    custom.options.extend(SMALL.split(' ').chain(own.split(' ')).map(String::from).chain([format!("ccflags={flags}")]));
    custom
}
