; Closures, tail calls and lists.
(define counter
  (lambda ()
    (let ((count 0))
      (lambda () (set! count (+ count 1)) count))))
(define first (counter))
(define second (counter))
(first)
(first)
(print (first) (second))

(define range
  (lambda (n rest) (if (= n 0) rest (range (- n 1) (cons n rest)))))
(define map
  (lambda (f list) (if list (cons (f (car list)) (map f (cdr list))))))
(define fold
  (lambda (f total list)
    (if list (fold f (f total (car list)) (cdr list)) total)))

(print (map (lambda (n) (* n n)) (range 8 '())))
(print (fold + 0 (range 100 '())))
(print (cons 'a 'b) (eq? 'a 'a) (eq? "a" "a") (concat "gar" 'bage))
