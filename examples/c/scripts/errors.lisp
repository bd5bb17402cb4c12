; An error leaves by longjmp, and the roots that it skips are unwound.
(define roots (cdr (census)))
(print (catch (car 1)))
(print (catch nowhere))
(print (catch ((lambda (x) x))))
(print (catch (/ 1 0)))
(print (catch (* 4294967296 4294967296)))
(print (catch (vector-ref (make-vector 2) 2)))
(print (catch (make-vector 1000000000000000)))
(print (catch (error (concat "inner: " (catch (error "deep"))))))
(print "roots left behind:" (- (cdr (census)) roots))

(error "nothing catches this one")
(print "unreachable")
