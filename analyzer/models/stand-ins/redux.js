/** Redux's store. */
function createStore(reducer, initial) {
  let state = reducer(typeof initial === 'function' ? undefined : initial, { type: '@@init' });
  const listeners = [];
  const store = {
    getState: () => state,
    subscribe: (listener) => void listeners.push(listener),
    dispatch(action) {
      if (typeof action === 'function') return action(store.dispatch, store.getState);
      state = reducer(state, action);
      for (const listener of listeners) listener();
      return action;
    },
  };
  return store;
}

const combineReducers =
  (reducers) =>
  (state = {}, action) =>
    Object.fromEntries(Object.entries(reducers).map(([key, reducer]) => [key, reducer(state[key], action)]));

module.exports = {
  createStore,
  legacy_createStore: createStore,
  combineReducers,
  configureStore: ({ reducer, preloadedState }) =>
    createStore(typeof reducer === 'function' ? reducer : combineReducers(reducer), preloadedState),
};
