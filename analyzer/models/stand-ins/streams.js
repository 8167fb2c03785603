/** Node's streams. Listening and piping are the interpreter's own. */
const { push } = require('model#Tools');

function Stream(options = {}) {
  const { write, transform, read, flush } = options;
  if (write) this._write = write;
  if (transform) this._transform = transform;
  if (flush) this._flush = flush;
  if (read) read.call(this);
}

Object.assign(Stream.prototype, {
  push(chunk) {
    if (chunk !== null && chunk !== undefined) push(this, chunk);
  },
  write(chunk) {
    const done = (_, result) => this.push(result);
    if (this._transform) this._transform(chunk, 'utf8', done);
    else if (this._write) this._write(chunk, 'utf8', done);
    else this.push(chunk);
    this._flush?.(done);
  },
  end(chunk) {
    if (chunk !== undefined) this.write(chunk);
    return this;
  },
});

function from(items) {
  const stream = new Stream();
  if (typeof items === 'string') stream.push(items);
  else for (const item of items) stream.push(item);
  return stream;
}

function pipeline(...stages) {
  const [first, ...others] = Array.isArray(stages[0]) && typeof stages[1] !== 'object' ? stages[0] : stages;
  let stream = Array.isArray(first) ? from(first) : first;
  for (const stage of others) {
    if (typeof stage !== 'function') stream = stream.pipe(stage);
    else if (stage === others.at(-1)) stage(stream);
    else stream = from(stage(stream));
  }
  return stream;
}

module.exports = Object.assign(Stream, {
  Stream,
  Readable: Stream,
  Writable: Stream,
  Duplex: Stream,
  Transform: Stream,
  PassThrough: Stream,
  from,
  fromWeb: from,
  pipeline,
  through: (...args) => new Stream({ transform: args.find((arg) => typeof arg === 'function') }),
  promises: { pipeline },
});
