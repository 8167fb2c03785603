import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Paths } from '../../language-server/paths.js';

/** As Windows does, this gives the drive in upper case. */
const onWindows = () => new Paths(true, (path) => path.replace(/^[a-z]:/, (drive) => drive.toUpperCase()));

test('every spelling of a Windows path is one file', () => {
  const paths = onWindows();
  for (const uri of ['file:///c%3A/My%20App/é.js', 'file:///C:/My%20App/%C3%A9.js', 'file:///c:/My App/lib/../é.js'])
    expect(paths.pathOf(uri)).toBe('C:\\My App\\é.js');
  expect(paths.pathOf('file://server/share/app.js')).toBe('\\\\server\\share\\app.js');
  for (const uri of ['untitled:Untitled-1', 'git:/c%3A/app.js?ref', 'no uri'])
    expect(paths.pathOf(uri)).toBeUndefined();
});

test("a file is named in the editor's own spelling of its folder", () => {
  const paths = onWindows();
  paths.remember('C:\\My App', 'file:///c%3A/My%20App/');
  expect(paths.uriOf('C:\\My App\\routes\\[id] #1.js')).toBe('file:///c%3A/My%20App/routes/%5Bid%5D%20%231.js');
  expect(paths.uriOf('D:\\other.js')).toBe('file:///D:/other.js');
});

test('the URI of a path leads back to it', () => {
  const name = fc.stringMatching(/^[\w %#&+@é中[\]-]{1,8}$/);
  fc.assert(
    fc.property(fc.boolean(), fc.array(name, { minLength: 1, maxLength: 4 }), (windows, names) => {
      const paths = new Paths(windows, (path) => path);
      const [root, uri, separator] = windows ? ['c:\\app', 'file:///c%3A/app', '\\'] : ['/app', 'file:///app', '/'];
      paths.remember(root, uri);
      const path = [root, ...names].join(separator);
      expect(paths.pathOf(paths.uriOf(path))).toBe(path);
    }),
  );
});
