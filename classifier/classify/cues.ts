/** The phrases and CWEs that speak for or against each way of holding a handler, and how much each weighs. */
import { anyOf } from './reading.js';

export interface Cue {
  pattern?: RegExp;
  cwes?: number[];
  /** Its weight in the title, in the details and as a CWE. Only the heaviest place counts. */
  weights: [title: number, details: number, cwe?: number];
}

/** A vector needs this much. */
export const THRESHOLD = 3;

const REGEX = '(?:regexp?e?s?|regular expressions?)';

export const REDOS: Cue[] = [
  {
    pattern: anyOf(
      `re ?dos\\b|${REGEX} (?:based )?(?:denial|dos\\b|complexity|injection|backtracking)`,
      `(?:catastrophic|exponential|excessive|polynomial|quadratic)\\w* (?:\\w+ )?backtrack|(?:inefficient|exponential|polynomial|backtracking|evil|slow|catastrophic) ${REGEX}`,
    ),
    cwes: [1333],
    weights: [10, 5, 6],
  },
  { pattern: anyOf(`${REGEX}\\b|backtrack`), cwes: [185, 624, 625], weights: [2, 2, 2] },
];

const PROCESS = '(?:process|server|application|app|service|node(?:\\.js)?)';

/** The whole process stops, and not just one request. */
export const HUNG_PROCESS: Cue = {
  pattern: anyOf(
    `${PROCESS} (?:to |will |would |can |may )?(?:hang|freeze)s?\\b(?! up| or crash)|(?:hang|freez)(?:s|e|es|ing)? (?:the|a|your) (?:\\w+ )?${PROCESS}\\b`,
  ),
  weights: [4, 2],
};

/** One thread kept busy. With a regex in the story it is ReDoS. */
export const STALL: Cue[] = [
  HUNG_PROCESS,
  {
    pattern: anyOf(
      '(?:infinite|endless|unbounded|uncontrolled|never ending|busy|tight) (?!recurs|redirect)(?:\\w+ )?loop|loops? (?:forever|indefinitely|infinitely|endlessly)|stuck in a loop|unreachable exit|excessive iteration|never terminat',
    ),
    cwes: [835, 834, 606],
    weights: [8, 5, 6],
  },
  {
    pattern: anyOf(
      '(?:quadratic|exponential|polynomial|cubic|super ?linear)(?:ally|ly)?\\b(?! back ?off)|(?:algorithmic|computational|time) complexity|inefficient algorithm|hash (?:flood|collision attack)|o\\(n(?:\\^|²)',
    ),
    cwes: [407, 1050, 1176],
    weights: [8, 4, 6],
  },
  {
    pattern: anyOf(
      'cpu (?:and |or |and/or )?(?:memory )?(?:exhaust|consum|amplif|usage|time|load|utili|resource|intensive|bound|spike|cycles|starv|dos|denial)|cpu/memory|memory(?:/| and | or | and/or )cpu',
      '(?:exhaust|consum|excessive|high|burn|spik|100%|pin|peg|saturat|hog|tie up|ties up)\\w* ~ cpu|computationally (?:expensive|intensive)|(?:excessive|expensive|heavy|redundant) (?:computation|processing)',
    ),
    weights: [8, 5],
  },
  {
    pattern: anyOf(
      '(?:block|lock|stall|freez|hang|starv|monopoli)\\w* ~ (?:event loop|(?:main|single) thread)|event loop ~ (?:block|stall|starv|freez|hang)',
    ),
    weights: [8, 6],
  },
  {
    pattern: anyOf(
      '(?:zip|gzip|decompression|compression|xml|yaml|inflate) bomb|billion laughs|entity expansion|data amplification|highly compressed|(?:unbounded|unlimited|uncontrolled) (?:\\w+ )?(?:decompress|expansion)',
    ),
    cwes: [409, 776],
    weights: [7, 4, 6],
  },
  {
    pattern: anyOf(
      'hangs?\\b|(?<!requests? )hanging|stall(?:s|ed|ing)?\\b|freez(?:es?|ing)\\b(?! the (?:object|proto))|frozen|stuck\\b|lock(?:s|ed)? up|spins?\\b',
      '(?:very|extremely|excessively|unreasonably) (?:long time|slow)|(?:long|excessive) (?:amount of |processing |parsing |execution )?time\\b|(?:takes?|taking|took) ~ (?:seconds|minutes|hours)|slow ?down|performance (?:degrad|issue)|poor performance',
      'increas\\w+ (?:\\w+ )?(?:processing|parsing|execution|response|run) ?time|resources to (?:process|parse)|processing (?:power|capacity)|indefinitely',
    ),
    weights: [4, 2],
  },
  { pattern: anyOf('unresponsive|(?:stop|stops|not) responding'), weights: [2, 1] },
];

/** Denial of service of other kinds. */
export const NO_STALL: Cue[] = [
  {
    pattern: anyOf(
      'crash|(?:uncaught|unhandled) (?:exception|error|promise|rejection)|segfault|segmentation fault|assertion',
    ),
    cwes: [248, 476, 617, 754, 755],
    weights: [-2, -1, -1],
  },
  {
    pattern: anyOf('stack (?:overflow|exhaustion)|call stack|(?:unbounded|uncontrolled) recursion'),
    cwes: [674],
    weights: [-3, -2, -1],
  },
  {
    pattern: anyOf('memory (?:exhaustion|leak|consumption|allocation|growth)|out of memory|oom\\b'),
    cwes: [401, 789],
    weights: [-1, -1, -1],
  },
  {
    pattern: anyOf(
      'idle\\b|slowloris|(?:connections?|sockets?) ~ (?:open|hanging)|rate limit|(?<!hash )flood|(?:many|repeated|concurrent|number of) (?:\\w+ )?(?:requests|connections)|redirect loop',
    ),
    weights: [-4, -2],
  },
];

const FILES = '(?:files?|paths?|locations?|director(?:y|ies)|file ?system)\\b';
const CHOSEN =
  '(?<!(?:upload|delete) )(?:arbitrary|any|attacker (?:controlled|chosen|specified))(?: (?:local|host|server|system|readable|sensitive|\\w+ side))?';
const BEYOND = '(?:outside|out of (?!bounds|memory|range)|(?:beyond|above) the (?:\\w+ )?(?:root|director|folder))';

/** The attacker chooses a path, whatever is then done with it. */
export const CHOSEN_PATH: Cue[] = [
  {
    pattern: anyOf(
      '(?:path|directory|dir|folder|file|root) tra(?:ns)?vers|limitation of a pathname|control of file name|travers\\w+ ~ (?:director|file ?system)|dot dot',
    ),
    cwes: [22, 23, 24, 25, 26, 27, 28, 29, 35, 36, 73],
    weights: [6, 3, 5],
  },
  {
    pattern: anyOf('sym(?:bolic )?link|hard ?link|link (?:following|resolution)'),
    cwes: [59, 61],
    weights: [3, 1, 4],
  },
  {
    pattern: anyOf('etc/(?:passwd|shadow|hosts)|(?:fs|files?)(?:\\.| )(?:deny|allow ?list)|path injection|traversal'),
    weights: [3, 1],
  },
  {
    pattern: anyOf(
      `(?:paths?|files?|resolves?|escapes?) ${BEYOND}|escap\\w+ (?:from )?(?:the|its) (?:\\w+ ){0,2}(?:root|director|folder|workspace)`,
      '(?:path|directory|workspace) (?:only )?(?:restriction|containment|boundary|guard|confinement|checks?\\b)',
    ),
    weights: [2, 2],
  },
];

export const READ: Cue[] = [
  {
    pattern: anyOf(
      `(?:arbitrary|local|unauthori[sz]ed|unauthenticated|remote|unrestricted) (?:\\w+ )?files? (?:\\w+ )?(?:read|disclos|inclu|exfiltrat|expos|access|download|retriev|leak)|file (?:inclusion|disclosure|exfiltration)|lfi\\b`,
      `(?:read|access|retriev|download|disclos|exfiltrat|expos|leak|includ|fetch|view|obtain|serv)\\w* (?:\\w+ ){0,4}${CHOSEN} files?\\b(?! (?:and directory )?(?:names|listing))|(?:contents? of|disclosure of) ${CHOSEN} files?\\b`,
    ),
    weights: [7, 4],
  },
  {
    pattern: anyOf(
      `(?:read|access|retriev|download|disclos|serv(?:e|ing)|load)\\w* ~ (?:files?|contents?) ~ ${BEYOND}|read\\w* (?:\\w+ )?${BEYOND}|files? ${BEYOND} ~ (?:read|served|access|disclos)`,
      '(?:read|access|exfiltrat|disclos|leak|expos|extract)\\w* (?:\\w+ ){0,2}(?:(?:local|host|system|server|restricted|unintended|sensitive) files?\\b|files? (?:on|from|in) the (?:\\w+ )?(?:server|host|system|file ?system|disk))|file read',
    ),
    cwes: [98],
    weights: [5, 3, 3],
  },
];

export const WRITE: Cue[] = [
  {
    pattern: anyOf(
      `arbitrary (?:\\w+ )?files? (?:\\w+/)?(?:writ|overwrit|creat|modif|append)|zip ?slip|tar ?slip|file overwrite`,
      `(?:writ|overwrit|creat|extract|plac|sav|upload|mov|copy)\\w* (?:\\w+ ){0,4}(?:to|in|into|at) (?:an )?${CHOSEN} ${FILES}|(?:writ|overwrit|creat|modif)\\w* (?:\\w+ ){0,2}${CHOSEN} (?:files?|symlinks?)\\b`,
    ),
    weights: [7, 4],
  },
  {
    pattern: anyOf(
      `(?:writ|overwrit|extract|creat\\w+ (?:\\w+ )?(?:files?|symlinks?))\\w* ~ ${BEYOND}|overwrit\\w+ (?:\\w+ ){0,2}files|files? ~ overwritten|file writ`,
    ),
    weights: [5, 3],
  },
];

/** Leans a traversal that says no more towards writing. */
export const WRITE_SETTING: Cue[] = [
  {
    pattern: anyOf(
      'tarballs?\\b|tar\\b|unzip|zip\\b|archives?\\b|extract|decompress|unpack|upload|install|sav(?:e|ing)\\b|execut\\w+ (?:\\w+ )?code|code execution',
    ),
    weights: [2, 1],
  },
  { pattern: anyOf('writ(?:e|es|ing|ten)\\b|overwrit'), weights: [3, 1] },
];

/** Leans it towards reading, which is also the default. */
export const READ_SETTING: Cue[] = [
  { pattern: anyOf('read(?:s|ing)?\\b|disclos|static|serv(?:es|ing)\\b'), weights: [3, 1] },
];

/** Path faults that open no file. They count only where nothing speaks of reading or writing. */
export const NO_OPEN: Cue[] = [
  {
    pattern: anyOf(
      '(?:delet|remov|unlink)\\w* (?:\\w+ ){0,2}(?:files?|director|folder)|(?:file|directory) (?:delet|remov)|delete (?:function|endpoint|request|operation)|(?:directory|file|folder) (?:listing|enumeration|existence)|list\\w* (?:\\w+ ){0,3}(?:director|folder)|existence of',
    ),
    cwes: [548],
    weights: [-8, -4, -3],
  },
  { pattern: anyOf('client side path traversal|url (?:path )?traversal'), weights: [-8, -4] },
  {
    pattern: anyOf(
      'ssrf|server side request|(?:api|backend|upstream|proxied|other|internal) (?:endpoints|routes|paths)|route (?:auth|protection)|middleware bypass|cwd\\b|working directory',
    ),
    weights: [-5, -2],
  },
];
