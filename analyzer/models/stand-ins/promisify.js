/** Between callbacks and promises. */
exports.promisify = (fn) =>
  function (...args) {
    return new Promise((resolve) => fn.call(this, ...args, (_, value) => resolve(value)));
  };

exports.waterfall = (tasks, done) => {
  let values = [];
  for (const task of tasks) task(...values, (_, ...results) => (values = results));
  return done ? done(null, ...values) : values[0];
};
