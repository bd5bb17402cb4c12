; A frame lives for as long as a root leads to it, and no longer.

(def make-counter (fn ()
  (def count 0)
  (fn () (set count (+ count 1)) count)))

(def tick (make-counter))
(collect)
(print "the call has returned, and its frame still counts:" (tick) (tick) (tick))
(collect)
(print "frames with the counter:" (live-frames))

; This call's frame holds a closure, which holds the frame. Counting references would free neither.
(def make-orphans (fn ()
  (def again (fn () (again)))
  nil))

(make-orphans)
(print "frames and closures with the orphaned cycle:" (live-frames) (live-closures))
(collect)
(print "frames and closures after a collection:" (live-frames) (live-closures))

(set tick nil)
(collect)
(print "frames without the counter:" (live-frames))
