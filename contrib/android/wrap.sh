#!/system/bin/sh
# shellcheck shell=sh
# Android starts a debuggable app through this script when the APK has it as lib/ABI/wrap.sh. It preloads the libllm.so
# beside it. See doc/android.md.

# The script is installed as VOLUME/app/.../PACKAGE-SUFFIX/lib/ARCHITECTURE/wrap.sh, and no package has a hyphen in its
# name. VOLUME is /data, or /mnt/expand/UUID for an app on an adopted card, and holds the app's data too.
libraries=${0%/*}
volume=${libraries%/app/*}
package=${libraries%/lib/*}
package=${package##*/}
package=${package%%-*}

# Each of the device's users has 100,000 ids.
cache=$volume/user/$(($(id -u) / 100000))/$package/cache
[ -d "$cache" ] || mkdir -m 700 "$cache"

# Last, so that no command above is tracked.
export LLM_DIR="$cache/llm" LD_PRELOAD="$libraries/libllm.so${LD_PRELOAD:+:$LD_PRELOAD}"
exec "$@"
