; Values that no variable holds, while the collector runs.

; Each left subtree waits on the evaluation stack while the right one is built.
(def tree (fn (depth)
  (if (= depth 0) "leaf" (list (tree (- depth 1)) (tree (- depth 1))))))
(print (tree 2))

; So does a function while its arguments are evaluated.
(def greeter (fn (greeting) (fn (name) (concat greeting ", " name))))
(print ((greeter "Grüß dich") (do (collect) "Welt")))

; The frame of a call waits there too, because the frame of the next call does not lead to it.
(def shout (fn (word) (concat word "!")))
(def twice (fn (word) (concat (shout word) " " word)))
(print (twice "hey"))

; `map` is written in Rust, and calls back while its list of results is half built.
(print (map (fn (word) (list word (len word))) (list "a" "bb" "ccc")))

; `compose` makes a Rust function, whose captures are all that leads to these two closures.
(def welcome (compose (fn (text) (concat text "?")) (greeter "Hello")))
(collect)
(print (map welcome (list "you" "world")))

; An error unwinds the evaluation stack as far as its handler.
(print (list "kept" (try (map (fn (word) (raise word)) (list "raised")) error (shout error))))
