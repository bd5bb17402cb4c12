; Fills the heap, catches the error, lets go and carries on. Try it with `--memory-limit 64K`.

(def text "0123456789abcdef")
(while (< (len text) 4000) (set text (concat text text)))

(def hoard nil)
(def fill (fn ()
  (set hoard (list))
  (while true (push hoard (concat text "!")))))

(try (fill) error
  (print "caught:" error)
  (set hoard nil))

; Garbage does not count, however much of it there is.
(def made 0)
(while (< made 1000000) (set made (+ made (len (concat text text)))))
(print "carried on, and made" made "bytes more")
