; A ring lives while a variable leads to it, and no longer.
(define objects (lambda () (car (census))))
(define link
  (lambda (next)
    (let ((node (make-vector 1))) (vector-set! node 0 next) node)))
(define chain (lambda (n end) (if (= n 0) end (chain (- n 1) (link end)))))
(define make-ring
  (lambda (n)
    (let ((last (link '())))
      (vector-set! last 0 (chain (- n 1) last))
      last)))
(define walk
  (lambda (n node) (if (= n 0) node (walk (- n 1) (vector-ref node 0)))))

(define ring '())
(define measure
  (lambda ()
    (let ((before 0) (during 0) (after 0))
      (set! before (objects))
      (set! ring (make-ring 50))
      (set! during (objects))
      (print "closed:" (eq? ring (walk 50 ring)) (eq? ring (walk 49 ring)))
      (set! ring '())
      (set! after (objects))
      (print "with the ring:" (- during before))
      (print "without it:" (- after before)))))
(measure)
