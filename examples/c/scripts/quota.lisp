; Under a quota, garbage never fills the heap, and a full heap is an error
; that the script survives.
(define churn
  (lambda (n) (if (= n 0) 'done (begin (make-vector 4000) (churn (- n 1))))))
(define hoard (lambda (kept) (hoard (cons (make-vector 4000) kept))))

(print (churn 200))
(print (catch (hoard '())))
(print (churn 200))
