/** multer, express-fileupload, busboy and formidable. */
import { LISTEN } from '../node.js';
import type { ApiPath, Endpoint, Input, Row } from '../row.js';
import { MEBIBYTE } from './messages.js';

/** Busboy's limit on the headers of one part. */
export const MAX_PART_HEAD = 16 * 1024;

const CONTENTS: Input = {
  part: 'upload',
  bytes: Infinity,
  limitedBy: 'nothing: no file size is set',
  format: 'multipart',
};
const HEAD = { ...CONTENTS, bytes: MAX_PART_HEAD, limitedBy: "busboy's limit on the headers of a part" };

/** One row for the limit on files, and one for that on fields. */
const limits = (
  api: ApiPath,
  name: string,
  files: [Endpoint, number],
  fields: [Endpoint, number],
  onlyIf?: Endpoint,
): Row[] => [
  { api, limit: { name, format: 'multipart', of: 'files', option: files[0], bytes: files[1], onlyIf } },
  { api, limit: { name, format: 'multipart', of: 'fields', option: fields[0], bytes: fields[1], onlyIf } },
];

const asBusboy = (api: ApiPath, name: string): Row[] =>
  limits(api, name, ['0.limits.fileSize', Infinity], ['0.limits.fieldSize', MEBIBYTE]);

const MIDDLEWARE: Row[] = [
  { api: '{@koa/multer:,koa-multer:}', is: 'multer:' },
  { api: 'multer:', returns: 'multer#Upload:' },
  ...asBusboy('multer:', 'multer'),
  { api: 'multer#Upload:{single,array,fields,any,none}', returns: 'multer#Middleware:', limit: { name: 'multer' } },
  { api: 'multer#Middleware:', flows: ['2()'], timing: 'later' },
  { api: 'multer:diskStorage', flows: ['0 -> result'] },
  { api: 'express-fileupload:', returns: 'express#Parser:' },
  ...asBusboy('express-fileupload:', 'express-fileupload'),

  // `files` is a list, or a file or a list under the name of each field.
  { api: '{express#Request:file,upload#Files:{[],*},upload#File:{[],0,1}}', is: 'upload#File:' },
  { api: 'express#Request:files', is: 'upload#Files:' },
  { api: 'upload#File:', perRequest: true, mayBeMissing: true },
  { api: 'upload#File:{buffer,data}', input: CONTENTS },
  { api: 'upload#File:{originalname,name}', input: { ...HEAD, shape: 'fileName' } },
  // That is formidable's name for it, and formidable leaves slashes in.
  { api: 'upload#File:originalFilename', input: { ...HEAD, shape: 'filePath' } },
  { api: 'upload#File:{mimetype,fieldname}', input: { ...HEAD, shape: 'fileName' } },
  { api: 'upload#File:{path,filename,filepath,tempFilePath}', input: { ...CONTENTS, shape: 'savedUpload' } },
  { api: 'upload#File:size', input: { ...CONTENTS, shape: 'size' } },
  { api: 'upload#File:mv', flows: ['this.data ~> 0', '1()'], effect: 'fileWritten', timing: 'pool' },
];

const onBusboy = (event: string, effect: Row['effect'], ...targets: Endpoint[]): Row => ({
  api: `busboy#Parser:${LISTEN}`,
  event,
  flows: targets.map((target) => `this[] ~> ${target}`),
  effect,
  timing: 'later',
});

const BUSBOY: Row[] = [
  { api: '{@fastify/busboy:,@fastify/busboy:Busboy}', is: 'busboy:' },
  { api: 'express#Request:busboy', is: 'busboy#Parser:' },
  { api: 'busboy:', returns: 'busboy#Parser:' },
  ...asBusboy('busboy:', 'busboy'),
  { api: `busboy#Parser:${LISTEN}`, event: /^(?:file|field)$/, flows: ['this -> result'] },
  onBusboy('field', 'formField', '1(0)', '1(1)'),
  onBusboy('file', 'formFileChunk', '1(1)[]'),
  // Before version 1 the name was an argument of its own.
  onBusboy('file', 'formFileName', '1(0)', '1(2)'),
];

/** The limits of formidable, whose options are at that endpoint. */
export const asFormidable = (api: ApiPath, name: string, options: Endpoint, onlyIf?: Endpoint): Row[] =>
  limits(api, name, [`${options}.maxFileSize`, 200 * MEBIBYTE], [`${options}.maxFieldsSize`, 20 * MEBIBYTE], onlyIf);

const FORM = 'formidable:{,formidable,IncomingForm,Formidable}';

const FORMIDABLE: Row[] = [
  { api: FORM, returns: 'formidable#Form:' },
  ...asFormidable(FORM, 'formidable', '0'),
  { api: 'formidable#Form:parse', flows: ['0 -> this.request'] },
  { api: 'formidable#Form:parse', flows: ['0[] ~> 1(1)', '0[] ~> result.0'], effect: 'formField', timing: 'later' },
  { api: 'formidable#Form:parse', flows: ['0[] ~> 1(2)', '0[] ~> result.1'], effect: 'formFile', timing: 'later' },
  { api: `formidable#Form:${LISTEN}`, event: /^(?:file|fileBegin|field)$/, flows: ['this -> result'] },
  {
    api: `formidable#Form:${LISTEN}`,
    event: 'field',
    flows: ['this.request[] ~> 1(1)'],
    effect: 'formField',
    timing: 'later',
  },
  {
    api: `formidable#Form:${LISTEN}`,
    event: /^file/,
    flows: ['this.request[] ~> 1(1)'],
    effect: 'formFile',
    timing: 'later',
  },
];

export const UPLOADS: Row[] = [...MIDDLEWARE, ...BUSBOY, ...FORMIDABLE];
