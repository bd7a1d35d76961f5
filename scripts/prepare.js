// npm's `prepare`: builds dist/. It is JavaScript because it may have to install tsx first.
import { execSync } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, renameSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import process from 'node:process';

const {
  npm_config_global: global,
  npm_config_location: location,
  npm_config_allow_scripts: allowed,
  ...env
} = process.env;
const npm = (command, stdio = 'inherit') => execSync(`npm ${command}`, { env, stdio, encoding: 'utf8' });
const isGlobal = global === 'true' || location === 'global';

/**
 * To install from git, npm runs a second `npm install` in a temporary clone, and passes --global on to it. That one
 * installs no build tools, and replaces the package's folder with a link to the clone, which is about to be deleted.
 */
function undoLinkToClone() {
  if (!process.cwd().startsWith(realpathSync(env.npm_config_cache))) return false;
  const folder = join(npm('root --global', 'pipe').trim(), env.npm_package_name);
  if (!lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  unlinkSync(folder);
  const setAside = readdirSync(dirname(folder)).find((name) => name.startsWith(`.${env.npm_package_name}-`));
  if (setAside) renameSync(join(dirname(folder), setAside), folder);
  else mkdirSync(folder);
  return true;
}

// After that, the first npm runs this script again as it packs the clone.
if (!(isGlobal && undoLinkToClone())) {
  if (isGlobal && !existsSync('node_modules/tsx')) npm('ci --include=dev --ignore-scripts --no-audit --no-fund');
  npm('run build');
}
