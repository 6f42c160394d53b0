#!/bin/sh
# Packs the client libraries: a folder for C, a NuGet package and a Unity package. It needs the .NET 8 SDK, and takes in
# the Windows DLL if that has been built.
#
# usage: package.sh CARGO_TARGET_FOLDER FOLDER_FOR_THE_PACKAGES
set -eu
target=$(realpath "${1:?usage: package.sh CARGO_TARGET_FOLDER FOLDER_FOR_THE_PACKAGES}")
out=$(realpath -m "${2:?usage: package.sh CARGO_TARGET_FOLDER FOLDER_FOR_THE_PACKAGES}")
cd "$(dirname "$0")"
version=$(cargo pkgid --package ledger-ffi)
version=${version##*[@#]}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R csharp/Directory.Build.props csharp/Ledger.Client "$scratch"
c=$out/ledger-c-$version unity=$out/com.ledger.client
rm -rf "$c" "$unity"

# add PLATFORM FOLDER SHARED_LIBRARY OTHERS...
add() {
    platform=$1 folder=$2
    shift 2
    for place in "$scratch/Ledger.Client/runtimes/$platform/native" "$unity/Runtime/Plugins/$platform"; do
        install -D -t "$place" "$folder/$1"
    done
    for library; do install -D -t "$c/lib/$platform" "$folder/$library"; done
}
add "linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')" "$target/release" libledger_ffi.so libledger_ffi.a
windows=$target/x86_64-pc-windows-gnu/release
[ ! -f "$windows/ledger_ffi.dll" ] || add win-x64 "$windows" ledger_ffi.dll libledger_ffi.dll.a libledger_ffi.a
cp -R ffi/include ffi/example.c "$c"

# The package depends on nothing, so it is restored from an empty folder and not from the network.
mkdir "$scratch/nothing"
dotnet pack "$scratch/Ledger.Client" --source "$scratch/nothing" --output "$out" -p:Version="$version" \
    --disable-build-servers --nologo --verbosity quiet
built=$scratch/Ledger.Client/bin/Release/netstandard2.1
cp "$built/Ledger.Client.dll" "$built/Ledger.Client.xml" "$unity/Runtime"
cat >"$unity/package.json" <<JSON
{
  "name": "com.ledger.client",
  "displayName": "Ledger Client",
  "version": "$version",
  "unity": "2021.3",
  "description": "The client of a Ledger combat server, with prediction and reconnection."
}
JSON
printf '%s\n' "$c" "$out/Ledger.Client.$version.nupkg" "$unity"
