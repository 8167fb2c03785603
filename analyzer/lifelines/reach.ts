import type { Frame, Handler, Invocation } from '../link/graph.js';
import { NONE } from '../lists.js';
import { Callbacks, takesDispatch } from './callbacks.js';
import type { Lifeline } from './lifeline.js';

/** Answers which lifelines a function runs on. */
export class Reach {
  readonly callbacks: Callbacks;
  private readonly byHandler = new Map<Handler, Lifeline[]>();
  private readonly byFrame = new Map<Frame, Map<Lifeline, Trail>>();
  private readonly live = new Set<Frame>();

  constructor(lifelines: Lifeline[], frames: Frame[]) {
    this.callbacks = new Callbacks(lifelines);
    for (const lifeline of lifelines)
      for (const handler of lifeline.handlers) {
        const served = this.byHandler.get(handler);
        if (served) served.push(lifeline);
        else this.byHandler.set(handler, [lifeline]);
      }
    const strays = new Map<Frame | undefined, Frame[]>();
    for (const frame of frames.filter(isStray)) {
      const siblings = strays.get(frame.parent);
      if (siblings) siblings.push(frame);
      else strays.set(frame.parent, [frame]);
    }
    for (const handler of this.byHandler.keys()) for (const frame of handler.frames) this.live.add(frame);
    for (const frame of this.live) {
      for (const { callee } of frame.callees) this.live.add(callee);
      for (const stray of strays.get(frame) ?? []) this.live.add(stray);
    }
  }

  /** False for start-up code, and for code that nothing calls. */
  isOnALifeline(frame: Frame): boolean {
    return this.live.has(frame);
  }

  lifelinesOf(handler: Handler): Lifeline[] {
    return this.byHandler.get(handler) ?? [];
  }

  /** Each lifeline that gets to the frame, with its surest and then shortest chain of calls. */
  trailsTo(target: Frame): Map<Lifeline, Trail> {
    const known = this.byFrame.get(target);
    if (known) return known;
    const found = new Map<Lifeline, Trail>();
    const seen = new Map<Frame, (Invocation | undefined)[]>();
    const sure: Trail[] = [{ frame: target, isGuess: false }];
    const guesses: Trail[] = [];
    for (const queue of [sure, guesses])
      for (const trail of queue) {
        const { frame, isGuess, dispatch } = trail;
        const ways = seen.get(frame);
        if (ways?.includes(undefined) || ways?.includes(dispatch) || !this.live.has(frame)) continue;
        if (!ways?.push(dispatch)) seen.set(frame, [dispatch]);
        for (const invocation of frame.callers) {
          const { handler, call, guessed } = invocation;
          for (const lifeline of handler ? this.lifelinesOf(handler) : NONE)
            if (!found.has(lifeline) && (!dispatch || takesDispatch(lifeline, dispatch))) found.set(lifeline, trail);
          if (call && !handler && !seen.get(call.frame)?.includes(undefined) && this.live.has(call.frame))
            (guessed ? guesses : queue).push({
              frame: call.frame,
              id: call.id,
              next: trail,
              isGuess: isGuess || !!guessed,
              dispatch: dispatch ?? (this.callbacks.isDispatch(invocation) ? invocation : undefined),
            });
        }
        if (isStray(frame) && frame.closure)
          guesses.push({
            frame: frame.closure.site.frame,
            id: frame.closure.site.id,
            next: trail,
            isGuess: true,
            dispatch,
          });
      }
    this.byFrame.set(target, found);
    return found;
  }
}

/** A frame on the way to another, and the instruction in it that leads on. */
export interface Trail {
  frame: Frame;
  id?: number;
  next?: Trail;
  isGuess: boolean;
  /** Where it enters one route's callback from code that routes share. */
  dispatch?: Invocation;
}

/** A closure that nothing is seen to call probably runs on the lifeline that makes it. */
const isStray = (frame: Frame): boolean => frame.callers.length === 0 && frame.closure !== undefined;
