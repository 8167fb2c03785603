/** Archives and compression outside Node's zlib. An entry's name and contents are as much input as the archive is. */
import { LISTEN } from './node.js';
import type { Row } from './row.js';

const ADM_ZIP: Row[] = [
  { api: 'adm-zip:', returns: 'adm-zip#Archive:', flows: ['0 ~> result'], effect: 'opened' },
  { api: 'adm-zip#Archive:getEntries', flows: ['this.entries -> result'] },
  { api: 'adm-zip#Archive:getEntry', flows: ['this.entries[] -> result'] },
  { api: 'adm-zip#Archive:forEach', flows: ['this.entries[] -> 0(0)'] },
  { api: 'adm-zip#Archive:entries.{[],0}', is: 'adm-zip#Entry:' },
  {
    api: '{adm-zip#Archive:{readAsText,readFile},adm-zip#Entry:getData}',
    flows: ['this ~> result'],
    effect: 'entryContents',
  },
  {
    api: '{adm-zip#Archive:{readAsText,readFile}Async,adm-zip#Entry:getDataAsync}',
    flows: ['this ~> last(0)'],
    effect: 'entryContents',
    timing: 'later',
  },
];

const UNZIPPER: Row[] = [
  { api: '{unzip:,unzip-stream:}', is: 'unzipper:' },
  { api: 'unzipper:Parse', returns: 'unzipper#Parser:', effect: 'entry' },
  { api: 'unzipper:ParseOne', returns: 'stream#Stream:', effect: 'entryContents' },
  { api: 'unzipper#Parser:[]', is: 'unzipper#Entry:' },
  { api: `unzipper#Parser:${LISTEN}`, event: 'entry', flows: ['this[] -> 1(0)', 'this -> result'], timing: 'later' },
  { api: 'unzipper:Open.{buffer,file}', returns: 'unzipper#Directory:', flows: ['0 ~> result'], effect: 'opened' },
  { api: 'unzipper#Directory:files.[]', is: 'unzipper#Entry:' },
  { api: 'unzipper#Entry:buffer', flows: ['this ~> result'], effect: 'entryContents' },
  { api: 'unzipper#Entry:stream', flows: ['this ~> result[]'], effect: 'entryContents' },
];

const YAUZL: Row[] = [
  { api: 'yauzl:{open,fromBuffer}', returns: 'yauzl#Archive:', flows: ['yauzl#Archive: -> last(1)'], timing: 'later' },
  { api: 'yauzl:{open,fromBuffer}', flows: ['0 ~> last(1)', '0 ~> result'], effect: 'openedConfined', timing: 'later' },
  {
    api: `yauzl#Archive:${LISTEN}`,
    event: 'entry',
    flows: ['this.entries[] -> 1(0)', 'this -> result'],
    timing: 'later',
  },
  { api: 'yauzl#Archive:openReadStream', flows: ['this ~> last(1)[]'], effect: 'entryContents', timing: 'later' },
];

/** Since 3.8 it resolves `..` in names as it loads them. */
const JSZIP: Row[] = [
  { api: 'jszip:{,().}loadAsync', returns: 'jszip#Archive:', flows: ['0 ~> result'], effect: 'openedConfined' },
  { api: 'jszip#Archive:{file,folder}', flows: ['this.files[] -> result'] },
  { api: 'jszip#Archive:forEach', flows: ['this.files{} -> 0(0)', 'this.files[] -> 0(1)'] },
  { api: 'jszip#Archive:files.{[],*}', is: 'jszip#Entry:' },
  { api: 'jszip#Entry:async', flows: ['this ~> result'], effect: 'entryContents' },
];

const TAR: Row[] = [
  { api: 'tar:{t,list,Parse,Parser}', returns: 'tar#Parser:', effect: 'entry' },
  {
    api: 'tar:{t,list,Parse,Parser,x,extract}',
    flows: ['0.file ~> 0.onentry(0)', '0.file ~> 0.onReadEntry(0)'],
    effect: 'opened',
    timing: 'later',
  },
  { api: 'tar:{t,list,Parse,Parser}', receives: ['0.onentry(0)', '0.onReadEntry(0)'], timing: 'later' },
  { api: 'tar-stream:extract', returns: 'tar#Parser:', effect: 'entry' },
  {
    api: `tar#Parser:${LISTEN}`,
    event: 'entry',
    flows: ['this[] -> 1(0)', 'this[] -> 1(1)', 'this -> result'],
    timing: 'later',
  },
  { api: 'decompress:', flows: ['0 ~> result'], effect: 'opened' },
];

export const JS_EXPAND = '{pako:{inflate,inflateRaw,ungzip},fflate:{inflate,gunzip,unzlib,decompress,unzip}Sync}';

export const ARCHIVES: Row[] = [
  ...ADM_ZIP,
  ...UNZIPPER,
  ...YAUZL,
  ...JSZIP,
  ...TAR,
  { api: JS_EXPAND, flows: ['0 ~> result'], effect: 'entryContents' },
  { api: 'fflate:strFromU8', flows: ['0 ~> result'] },
  { api: 'node-gzip:ungzip', is: 'zlib:gunzip' },
];
