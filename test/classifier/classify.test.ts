import fc from 'fast-check';
import { expect, test } from 'vitest';
import { classify } from '../../classifier/classify/classify.js';

const verdict = (title: string, details = '', cwes: string[] = []) => classify({ title, details, cwes });

test.each([
  ['Regular Expression Denial of Service in a', '', 'redos'],
  ['Denial of service in a', 'A long name makes the regex take minutes.', 'redos'],
  ['Denial of service in a', 'An empty chunk sends the decoder into an infinite loop.', 'cpu'],
  ['Denial of service in a', 'Nested lists take quadratic time to render.', 'cpu'],
  ['a can be made to crash', 'A large count can exhaust CPU or memory.', 'cpu'],
  ['Decompression bomb in a', '', 'cpu'],
  ['Directory traversal in a', '', 'file-read'],
  ['Information exposure in a', 'A client can download arbitrary files.', 'file-read'],
  ['Path traversal in a', 'Clients can read arbitrary files and overwrite arbitrary files.', 'file-read'],
  ['Path traversal in a', 'An entry of a crafted archive is not checked when it is extracted.', 'file-write'],
  ['The fs.deny list of a can be bypassed', '', 'file-read'],
  ['Infinite\u00a0loop in a', '', 'cpu'],
  ['Prototype pollution in a', 'A key named __proto__ lets a client cause a Node process hang.', 'cpu'],
  ['Injection in a', 'A crafted filter hangs the server.', 'cpu'],
  ['Prototype pollution in a', 'The request hangs until it times out.', null],
  ['Zip Slip in a', '', 'file-write'],
  ['Denial of service in a', 'A null byte raises an uncaught exception.', null],
  ['Denial of service in a', 'Deep nesting causes a stack overflow.', null],
  ['Memory leak in a', 'Each request keeps a buffer until the process runs out of memory.', null],
  ['Denial of service in a', 'The connection hangs while the server is idle.', null],
  ['Denial of service in a', 'It throws. This does not cause an infinite loop.', null],
  ['Path traversal lets users delete arbitrary files', '', null],
  ['Client-side path traversal in a', '', null],
  ['Command injection in a', 'An attacker can then read arbitrary files.', null],
  ['XSS in a', 'The regex that strips tags misses one.', null],
  ['Crash in a', 'It throws.\n\n```js\n// infinite loop\n```\n\n### References\n\nAn earlier ReDoS', null],
])('%s: %s', (title, details, vector) => {
  expect(verdict(title, details)).toMatchObject({ vector, ehp: vector !== null });
});

test.each([
  ['A flaw in a', 'CWE-1333', 'redos'],
  ['Denial of service in a', 'CWE-835', 'cpu'],
  ['Denial of service in a', 'CWE-407', 'cpu'],
  ['A flaw in a', 'CWE-22', 'file-read'],
  ['Arbitrary file overwrite in a', 'CWE-22', 'file-write'],
  ['Denial of service in a', 'CWE-248', null],
])('from a title and a CWE alone: %s, %s', (title, cwe, vector) => {
  expect(verdict(title, '', [cwe]).vector).toBe(vector);
});

test.each([
  ['Remote code execution through prototype pollution', 'prototype-pollution'],
  ['Stored XSS in a', 'xss'],
  ['SQL injection in a', 'injection'],
  ['Sandbox escape in a', 'code-execution'],
  ['a downloads resources over HTTP', 'cryptography'],
  ['Authentication bypass in a', 'access-control'],
  ['Malicious code in redos-helper (npm)', 'malicious-package'],
  ['Malware in a', 'malicious-package'],
  ['Malicious code execution in a', 'code-execution'],
  ['A flaw in a', 'other'],
])('the category of "%s"', (title, category) => {
  expect(verdict(title).category).toBe(category);
});

test('a fault that lets malicious code in is not malware', () => {
  expect(verdict('Lockfile is not checked', 'A server could send a tarball with malicious code.').category).not.toBe(
    'malicious-package',
  );
});

test('the evidence is the sentence that decided it', () => {
  expect(
    verdict('A flaw in a', 'It parses dates. A leap day starts an **infinite loop** in `add`. Upgrade.').evidence,
  ).toEqual([{ field: 'details', quote: 'A leap day starts an infinite loop in add.' }]);
});

test('a denial of service that does not say how is a doubtful verdict', () => {
  expect(verdict('Denial of service in a', '', ['CWE-400'])).toMatchObject({ ehp: false, confidence: 'low' });
  expect(verdict('Denial of service in a', 'It ends in a stack overflow.')).toMatchObject({
    ehp: false,
    confidence: 'high',
  });
});

test('every verdict but "other" has evidence, which is in the text', () => {
  const word = fc.constantFrom(
    'ReDoS',
    'regex',
    'hangs',
    'crash',
    'not',
    'read',
    'arbitrary',
    'files',
    'path',
    'traversal',
    'XSS',
    'denial of service',
    'the',
    'infinite',
    'loop.',
  );
  const words = fc.array(word, { maxLength: 40 }).map((all) => all.join(' '));
  fc.assert(
    fc.property(words, words, (title, details) => {
      const { category, evidence } = verdict(title, details);
      expect(evidence.length > 0).toBe(category !== 'other');
      for (const { field, quote } of evidence)
        expect(field === 'title' ? title : details).toContain(quote.replaceAll('…', ''));
    }),
  );
});
