# Installs agnt from a release folder (irm .../install.ps1 | iex). With -Uninstall, removes it.
#   AGNT_INSTALL_DIR  where to, instead of ~\.local\bin
#   AGNT_BASE_URL     where from, instead of the address that the release was made for
param([switch]$Uninstall)

# One block, so that a cut download does nothing and no variable is left in the caller's session.
& {
  $ErrorActionPreference = 'Stop'
  $ProgressPreference = 'SilentlyContinue'
  $base = if ($env:AGNT_BASE_URL) { $env:AGNT_BASE_URL.TrimEnd('/') } else { '@RELEASE_URL@' }
  $folder = if ($env:AGNT_INSTALL_DIR) { $env:AGNT_INSTALL_DIR } else { Join-Path $HOME '.local\bin' }
  $names = 'agnt-daemon.exe', 'devtool-mcp.exe', 'agnt.exe'
  $licenses = Join-Path $folder '.agnt-licenses.txt'

  # Windows lets a running program be renamed, but not replaced or deleted.
  function Remove-Program($name) {
    $path = Join-Path $folder $name
    if (Test-Path -LiteralPath $path) { Move-Item -LiteralPath $path "$path.$([guid]::NewGuid()).old" }
    Get-ChildItem -LiteralPath $folder -Filter "$name.*.old" | Remove-Item -ErrorAction SilentlyContinue
  }

  function Get-Checked($name) {
    $path = Join-Path $work $name
    Invoke-WebRequest "$base/$name" -OutFile $path -UseBasicParsing
    if ($name -eq 'SHA256SUMS') { return Get-Content -LiteralPath $path }
    if ($sums -notcontains "$((Get-FileHash -LiteralPath $path -Algorithm SHA256).Hash)  $name") {
      throw "$name does not match its checksum, so nothing was installed. Try again."
    }
    $path
  }

  if ($Uninstall) {
    $agnt = Join-Path $folder 'agnt.exe'
    if (-not (Test-Path -LiteralPath $agnt)) { throw "There is no agnt in $folder. Set AGNT_INSTALL_DIR to where it is." }
    try { & $agnt daemon stop | Out-Null } catch { Write-Host 'The daemon could not be stopped.' }
    foreach ($name in $names) { Remove-Program $name }
    Remove-Item -LiteralPath $licenses -Force -ErrorAction SilentlyContinue
    Write-Host "Removed agnt from $folder. Its data and your clients' entries for it are left."
    return
  }

  if ($base -notmatch '://') {
    throw 'This script does not know where its release is. Set AGNT_BASE_URL to the folder that holds SHA256SUMS.'
  }
  $work = [IO.Directory]::CreateDirectory((Join-Path $folder ".agnt-install-$([guid]::NewGuid())")).FullName
  try {
    $sums = Get-Checked 'SHA256SUMS'
    $archive = Get-Checked 'agnt-windows-x64.gz'
    $notices = Get-Checked 'THIRD-PARTY-LICENSES.txt'
    $unpacked = Join-Path $work 'agnt'
    $from = [IO.Compression.GZipStream]::new([IO.File]::OpenRead($archive), [IO.Compression.CompressionMode]::Decompress)
    $to = [IO.File]::Create($unpacked)
    try { $from.CopyTo($to) } finally { $from.Dispose(); $to.Dispose() }
    foreach ($name in $names) { Copy-Item -LiteralPath $unpacked (Join-Path $work $name) }
    foreach ($name in $names) {
      Remove-Program $name
      Move-Item -LiteralPath (Join-Path $work $name) (Join-Path $folder $name)
    }
    Move-Item -LiteralPath $notices $licenses -Force
  } finally {
    Remove-Item -LiteralPath $work -Recurse -Force
  }

  Write-Host "Installed agnt in $folder"
  if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $folder) {
    Write-Host "$folder is not on your PATH. Add it, then open a new terminal:"
    Write-Host "  [Environment]::SetEnvironmentVariable('Path', '$folder;' + [Environment]::GetEnvironmentVariable('Path', 'User'), 'User')"
  }
  Write-Host 'Next: agnt demo shows what it does, and agnt setup <client> connects your agent.'
}
