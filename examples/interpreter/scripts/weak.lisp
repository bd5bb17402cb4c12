; An entry of a weak table lasts while its key does, even if its value points back to that key.

(def notes (weak-table))
(def kept (list))
(def lost (list))
(weak-set notes kept (list "stays"))
(weak-set notes lost (list "goes" lost))

(set lost nil)
(collect)
(print notes (len notes) (weak-get notes kept) (weak-get notes (list)))

(why-alive (weak-get notes kept))
(why-alive (list))

(set kept nil)
(collect)
(print (weak-keys notes))
