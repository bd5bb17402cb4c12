; A closure keeps the whole frame in which it was made, and not just the variables that it uses.

(def watched (weak-table))
(def handlers (list))

(def load (fn ()
  (def rows (list))
  (while (< (len rows) 200) (push rows "a row"))
  (weak-set watched rows true)
  rows))

(def leaky (fn ()
  (def rows (load))
  (def count (len rows))
  (fn () count)))

(push handlers (leaky))
(collect)
(print "reports alive:" (len watched))
(why-alive (get (weak-keys watched) 0))

; This closure is made in a frame that has only the count.
(def constant (fn (value) (fn () value)))
(def mended (fn () (constant (len (load)))))

(set handlers (list (mended)))
(collect)
(print "reports alive:" (len watched))
(print "rows counted:" ((get handlers 0)))
