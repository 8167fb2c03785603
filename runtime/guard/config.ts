import fs from 'node:fs';
import { SettingsError } from '../settings.js';
import { settleAccounting, type AccountingSettings } from './accounting/options.js';
import { settleConditioning, type ConditioningSettings } from './conditioning/options.js';
import { isRecord, settle, type Option } from './options.js';
import { PROXY_OPTIONS } from './senders.js';

export interface GuardConfig {
  accounting: AccountingSettings | false;
  conditioning: ConditioningSettings | false;
}

const SECTION: Option<object | false> = {
  fallback: {},
  expected: 'an object of options, or false',
  accepts: (value) => value === false || isRecord(value),
};

/** `source` is JSON, or the path of a file of it. */
export function readGuardConfig(source = '{}'): GuardConfig {
  const isInline = source.trimStart().startsWith('{');
  const name = isInline ? "the guard's options" : source;
  const given = parse(name, () => (isInline ? source : decode(fs.readFileSync(source))));
  try {
    const table = { ...PROXY_OPTIONS, accounting: SECTION, conditioning: SECTION };
    const { accounting, conditioning, ...proxies } = settle(name, table, given);
    return {
      accounting: accounting && settleAccounting(`${name}: accounting`, { ...proxies, ...accounting }),
      conditioning: conditioning && settleConditioning(`${name}: conditioning`, { ...proxies, ...conditioning }),
    };
  } catch (error) {
    throw new SettingsError((error as Error).message);
  }
}

function parse(name: string, read: () => string): unknown {
  try {
    return JSON.parse(read());
  } catch (error) {
    throw new SettingsError(`cannot read ${name}: ${(error as Error).message}`);
  }
}

/** Drops a byte order mark. Windows PowerShell writes UTF-16. */
function decode(bytes: Buffer): string {
  const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}
