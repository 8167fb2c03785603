/** Dependency injection, and other libraries that hold the program's functions and call them later. */
import type { Row } from './row.js';

export const CONTAINERS: Row[] = [
  { api: 'awilix:', standIn: 'awilix' },
  { api: '{inversify,tsyringe,typedi}:', standIn: 'containers' },
  { api: '{rxjs,rxjs/operators}:', standIn: 'rxjs' },
  { api: '{redux,@reduxjs/toolkit}:', standIn: 'redux' },
  {
    api: '{eventemitter3:{,EventEmitter},eventemitter2:{,EventEmitter2},emittery:,mitt:,tiny-typed-emitter:TypedEmitter}',
    is: 'events:EventEmitter',
  },
];
