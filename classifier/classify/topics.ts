/** How each category shows in an advisory's words and CWEs. */
import type { Category } from '../advisory.js';
import { anyOf } from './reading.js';

export interface Topic {
  category: Category;
  /** Names the kind of fault. */
  names: RegExp;
  /** Suggests it, for when nothing names any kind. */
  hints?: RegExp;
  cwes: number[];
}

export const MALWARE: Required<Topic> = {
  category: 'malicious-package',
  names: anyOf(
    '^malicious (?:package|code|npm package|module|versions?|releases?)(?: in | of |$)|^malware|is malware|(?:contains?|contained|embedded) (?:malware|malicious code(?! execution))|with malware',
    'typosquat|backdoor(?:ed)? (?:in|version)|protestware|hijacked (?:environment|npm)',
    '^compromised \\S+ (?:version|release|package)',
  ),
  hints: anyOf(
    'considered (?:to be )?fully compromised|(?:is|was) a malicious (?:module|package)|is malware|contained malicious code|found to be malicious',
  ),
  cwes: [506, 507, 509, 510, 511],
};

/** Causes come before their effects: "code execution through prototype pollution" is prototype pollution. */
export const TOPICS: Topic[] = [
  {
    category: 'prototype-pollution',
    names: anyOf(
      'proto(?:type)? (?:chain )?(?:pol+u|poison|overrid|inject|manipul)',
      'pollut\\w+ ~ prototype',
      'modification of object prototype',
    ),
    hints: anyOf('__proto__|object\\.prototype|prototype\\b'),
    cwes: [1321, 471, 915],
  },
  {
    category: 'xss',
    names: anyOf(
      'm?u?xss|cross ?site script|(?:html|script|css|content) injection|dom clobber|script related html|web page generation',
    ),
    hints: anyOf(
      '(?:arbitrary|malicious|inject\\w*) (?:java ?script|html|web script|scripts?)',
      'javascript:|saniti[sz]\\w+ bypass|(?:csp|content security policy)\\b|innerhtml|unescaped|html (?:escap|saniti)',
    ),
    cwes: [79, 80, 83, 87],
  },
  {
    category: 'command-injection',
    names: anyOf(
      '(?:command|shell|argument|option|cmd)s? (?:line )?inject|command execution|(?:used )?in an? (?:os )?command\\b|arbitrary (?:os |shell |system )?commands?|inject\\w* (?:\\w+ )?commands',
    ),
    hints: anyOf('child_process|shell (?:metachar|escap|expansion|command)|escap\\w+ ~ shell'),
    cwes: [77, 78, 88],
  },
  {
    category: 'injection',
    names: anyOf(
      '(?:no)?sqli\\b|(?:(?:no)?sql|ldap|xpath|xml|crlf|header|log|csv|formula|query|graphql|cypher|prompt|json|smtp|parameter|variable|cookie|operator|sequence) inject',
      'xxe\\b|external entit|(?:request|response) (?:smuggling|splitting)|crlf|cache poisoning',
    ),
    hints: anyOf('inject'),
    cwes: [89, 90, 91, 93, 74, 113, 117, 444, 564, 611, 643, 943, 1236],
  },
  {
    category: 'ssrf',
    names: anyOf('ssrf|server ?side request'),
    hints: anyOf('internal (?:network|services)|private ip'),
    cwes: [918],
  },
  {
    category: 'csrf',
    names: anyOf('[cx]srf|cross ?site (?:request|websocket)|cswsh|clickjack'),
    cwes: [352, 1021, 1385],
  },
  {
    category: 'open-redirect',
    names: anyOf('(?:open|unvalidated|arbitrary|url) redirect|tabnab'),
    hints: anyOf('redirect\\w* (?:\\w+ )?to (?:an? )?(?:arbitrary|malicious|attacker|external|untrusted)'),
    cwes: [601, 1022],
  },
  {
    category: 'path-traversal',
    names: anyOf(
      '(?:path|directory|dir|folder|file) tra(?:ns)?vers|zip ?slip|file inclusion|lfi\\b|arbitrary (?:local )?file (?:read|writ|overw|delet|creat|access)|link following|limitation of a pathname|delete arbitrary files',
    ),
    hints: anyOf('sym(?:bolic )?link'),
    cwes: [22, 23, 24, 27, 29, 35, 36, 59, 61, 73],
  },
  {
    category: 'code-execution',
    names: anyOf(
      'rce\\b|code (?:execution|injection|evaluation)|(?:execut\\w+|run|inject) (?:of )?(?:arbitrary|malicious|remote|untrusted) (?:\\w+ )?code|arbitrary (?:\\w+ )?execution',
      'sandbox (?:escape|bypass|breakout)|escap\\w+ the sandbox|(?:template|eval|expression|javascript|js) injection|ssti\\b|(?:insecure|unsafe|untrusted) deseriali[sz]|deseriali[sz]ation of untrusted|generation of code',
    ),
    hints: anyOf(
      'eval\\b|deseriali[sz]|unrestricted (?:file )?upload|file upload|dll\\b|search path|use after free|(?:buffer|heap) overflow|out of bounds write|type confusion|sandbox|execut\\w+ (?:\\w+ )?code',
    ),
    cwes: [94, 95, 96, 502, 913, 1336, 434, 426, 427, 416, 787, 829],
  },
  {
    category: 'denial-of-service',
    names: anyOf(
      'd?dos\\b|denial of service|resource (?:consumption|exhaustion|allocation)|allocation of resources|crash|memory (?:exhaustion|leak|consumption)|out of memory|(?:uncaught|unhandled) (?:exception|error|rejection)|(?:uncontrolled|unbounded|infinite) recursion|stack (?:overflow|exhaustion)|segfault|segmentation fault',
    ),
    hints: anyOf('exhaust|unbounded|null pointer|panic|exceptional conditions'),
    cwes: [400, 401, 404, 248, 476, 617, 674, 754, 755, 770, 772, 789],
  },
  {
    category: 'cryptography',
    names: anyOf(
      '(?:resources?|binar\\w+|files?) over http\\b|man in the middle|machine in the middle|mitm|clear ?text transmission|missing encryption|certificate (?:validation|verification)',
      'timing (?:attack|side|safe|discrep|leak|vuln|oracle)|side channel|constant time|cryptographic|(?:weak|insecure|broken|predictable|insufficient\\w*) (?:\\w+ )?(?:random|crypt|hash|encrypt|entropy|cipher|prng)|signature (?:verif|valid|malleab|forg|bypass|wrapping)|invalid curve|padding oracle|(?:algorithm|key) confusion',
    ),
    hints: anyOf(
      'signatures?\\b|encrypt|decrypt|crypto|nonce|entropy|random|tls\\b|ssl\\b|certificate|ecdsa|ecdh|private key|hmac|cipher',
    ),
    cwes: [208, 295, 297, 300, 310, 311, 319, 321, 323, 326, 327, 328, 330, 331, 338, 345, 347, 354, 494, 916],
  },
  {
    category: 'access-control',
    names: anyOf(
      '(?:auth\\w*|access control|acl|permission|allow ?list|policy|login|2fa|mfa|approval) (?:\\w+ )?bypass|bypass\\w* (?:\\w+ ){0,2}(?:auth|access|permission|allow ?list|approval)',
      '(?:improper|incorrect|missing|broken|insufficient|lack of) (?:\\w+ )?(?:authenticat|authori[sz]|access control|permission|privilege|session)|access control|privilege escalation|(?:escalat|elevat)\\w+ (?:\\w+ )?privilege|idor\\b|direct object ref|account takeover|impersonat|session (?:fixation|hijack)|cors\\b|origin validation|dns rebinding',
    ),
    hints: anyOf(
      'unauthori[sz]ed|unauthenticated|authenticat|authori[sz]|permission|privilege|session|password|allow ?list|brute forc|rate limit|oauth|admin\\b|cross origin|bypass',
    ),
    cwes: [
      250, 266, 269, 276, 281, 284, 285, 287, 288, 290, 294, 306, 307, 346, 384, 521, 613, 639, 640, 732, 798, 862, 863,
      942,
    ],
  },
  {
    category: 'information-exposure',
    names: anyOf(
      '(?:information|info|data|memory|credentials?|token|secret|password|key|source code) (?:\\w+ )?(?:disclos|expos|leak)|(?:exposure|disclosure|leakage|insertion|storage) of|sensitive (?:information|data)|(?:user|username|account|email) enumeration|out of bounds read|uninitiali[sz]ed (?:memory|buffer)',
    ),
    hints: anyOf('leak|expos|disclos|reveal|plain ?text|clear ?text|enumerat|exfiltrat|credentials|secrets?\\b'),
    cwes: [125, 200, 201, 203, 204, 209, 212, 256, 312, 359, 497, 522, 524, 532, 538, 548, 552, 668, 908],
  },
  {
    category: 'input-validation',
    names: anyOf(
      '(?:input|data) validation|(?:improper|insufficient|incorrect|missing|incomplete)\\w* (?:\\w+ )?(?:validat|saniti|neutrali|pars|escap|encod)|(?:validation|filter) bypass|spoof|(?:host ?name|url|parser) confusion|interpretation conflict|integer (?:overflow|underflow)',
    ),
    hints: anyOf('validat|saniti[sz]|pars(?:e|ing)|malformed'),
    cwes: [20, 116, 129, 176, 178, 180, 184, 190, 436, 451, 697, 704, 843, 1284, 1286, 1287, 1289],
  },
];
