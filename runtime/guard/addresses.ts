import { isIP, type Socket } from 'node:net';
import ipaddr from 'ipaddr.js';
import { strings, type Option } from './options.js';

type Address = ipaddr.IPv4 | ipaddr.IPv6;
type Range = [Address, number];

/** Stands for the address of a peer on a Unix socket or a pipe, which has none. */
export const UNIX = 'unix';
/** Stands for every peer that reset its connection before its address was read. Their requests still arrive. */
const GONE = 'gone';

const NAMED_RANGES = new Map([
  ['loopback', ['127.0.0.0/8', '::1']],
  ['private', ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7']],
  [UNIX, []],
]);
const MAPPED = '::ffff:';
const MAPPED_BITS = 96;

/** One spelling for each address, with IPv4 in its own form. Undefined for text that is no address. */
export function canonical(text: string): string | undefined {
  // How a server that listens on both families sees every IPv4 peer: too common to parse.
  const bare = text.startsWith(MAPPED) && text.includes('.') ? text.slice(MAPPED.length) : text;
  if (isIP(bare) === 4) return bare;
  const [unzoned = ''] = text.split('%');
  return isIP(text) === 6 && ipaddr.IPv6.isValid(unzoned) ? ipaddr.process(unzoned).toString() : undefined;
}

export function peerOf(socket: Socket): string {
  return canonical(socket.remoteAddress ?? '') ?? (socket.localAddress || socket.destroyed ? GONE : UNIX);
}

/** The network that a canonical address is in, as `203.0.113.0/24`. A prefix of full length gives the address. */
export function prefixOf(address: string, ipv4Bits: number, ipv6Bits: number): string {
  const [bits, length] = address.includes(':') ? [ipv6Bits, 128] : [ipv4Bits, 32];
  if (bits === length || address === UNIX || address === GONE) return address;
  const bytes = ipaddr.parse(address).toByteArray();
  const masked = bytes.map((byte, index) => byte & (0xff00 >> Math.min(Math.max(bits - 8 * index, 0), 8)));
  return `${ipaddr.fromByteArray(masked).toString()}/${bits}`;
}

function parseRange(text: string): Range | undefined {
  const [, written = '', bitsText] = /^([^/]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const name = canonical(written);
  if (name === undefined) return undefined;
  const length = isIP(name) === 4 ? 32 : 128;
  const bits = bitsText === undefined ? length : Number(bitsText) - (isIP(name) === isIP(written) ? 0 : MAPPED_BITS);
  return bits >= 0 && bits <= length ? [ipaddr.parse(name), bits] : undefined;
}

export const RANGES: Option<string[]> = strings(
  `addresses, ranges such as 10.0.0.0/8, or the names ${[...NAMED_RANGES.keys()].join(', ')}`,
  (item) => NAMED_RANGES.has(item) || parseRange(item) !== undefined,
);

/** A test of canonical addresses against a list that `RANGES` accepts. */
export function within(list: string[]): (address: string) => boolean {
  const hasUnix = list.includes(UNIX);
  const ranges = list
    .flatMap((item) => NAMED_RANGES.get(item) ?? [item])
    .map(parseRange)
    .filter((range) => range !== undefined);
  return (text) => {
    if (text === UNIX) return hasUnix;
    if (ranges.length === 0 || text === GONE) return false;
    const address = ipaddr.parse(text);
    return ranges.some(([base, bits]) => base.kind() === address.kind() && address.match(base, bits));
  };
}
