/* Evaluates lists. A call in tail position takes no room on either stack. */
#include <string.h>

#include "vm.h"

/* What is left to do: to evaluate `value` in `scope`, unless that is `done`. */
typedef struct LmaStep
{
        lisp_value_t value;
        lisp_value_t scope;
        bool done;
} lma_step_t;

typedef struct LmaForm
{
        lma_signature_t signature;
        lma_step_t (*run)(lma_vm_t *vm, lisp_pair_t operands,
                          lisp_value_t scope);
} lma_form_t;

static lma_step_t lma_done(lisp_value_t value)
{
        return (lma_step_t){value, LMA_VM_NIL, true};
}

static lma_step_t lma_tail(lisp_value_t expression, lisp_value_t scope)
{
        return (lma_step_t){expression, scope, false};
}

/* Takes the first element off a list. */
static lisp_value_t lma_shift(lma_vm_t *vm, lisp_value_t *list)
{
        const lisp_pair_t pair = LMA_vmPair(vm, *list);

        *list = pair.cdr;
        return pair.car;
}

static lma_size_t lma_length(lma_vm_t *vm, lisp_value_t list)
{
        lma_size_t ret;

        for (ret = 0; list.tag != LISP_VALUE_TAG_NIL; ret++)
                lma_shift(vm, &list);
        return ret;
}

static lisp_value_t lma_bind(lma_vm_t *vm, lisp_value_t symbol,
                             lisp_value_t value, lisp_value_t scope)
{
        LMA_vmExpect(vm, symbol, LISP_VALUE_TAG_SYMBOL);
        return LMA_vmCons(vm, LMA_vmCons(vm, symbol, value), scope);
}

/* Gives the pair that binds a symbol, or nil if the symbol is global. */
static lisp_value_t lma_binding(lma_vm_t *vm, lisp_value_t symbol,
                                lisp_value_t scope)
{
        LMA_vmExpect(vm, symbol, LISP_VALUE_TAG_SYMBOL);
        while (scope.tag != LISP_VALUE_TAG_NIL)
        {
                const lisp_value_t ret = lma_shift(vm, &scope);

                if (LMA_vmPair(vm, ret).car.as.symbol._0 == symbol.as.symbol._0)
                        return ret;
        }
        return LMA_VM_NIL;
}

static lma_step_t lma_begin(lma_vm_t *vm, lisp_pair_t body, lisp_value_t scope)
{
        while (body.cdr.tag != LISP_VALUE_TAG_NIL)
        {
                LMA_vmEval(vm, body.car, scope);
                vm->stack.count--;
                body = LMA_vmPair(vm, body.cdr);
        }
        return lma_tail(body.car, scope);
}

static lma_step_t lma_quote(lma_vm_t *vm, lisp_pair_t operands,
                            lisp_value_t scope)
{
        (void)vm;
        (void)scope;
        return lma_done(operands.car);
}

static lma_step_t lma_if(lma_vm_t *vm, lisp_pair_t operands, lisp_value_t scope)
{
        lisp_value_t branches = operands.cdr;

        if (LMA_vmEval(vm, operands.car, scope).tag == LISP_VALUE_TAG_NIL)
                lma_shift(vm, &branches);
        if (branches.tag == LISP_VALUE_TAG_NIL)
                return lma_done(LMA_VM_NIL);
        return lma_tail(lma_shift(vm, &branches), scope);
}

static lma_step_t lma_define(lma_vm_t *vm, lisp_pair_t operands,
                             lisp_value_t scope)
{
        lisp_value_t value = LMA_vmPair(vm, operands.cdr).car;

        LMA_vmDefine(vm, operands.car, LMA_vmEval(vm, value, scope));
        return lma_done(operands.car);
}

static lma_step_t lma_set(lma_vm_t *vm, lisp_pair_t operands,
                          lisp_value_t scope)
{
        const lisp_value_t binding = lma_binding(vm, operands.car, scope);
        lisp_value_t value = LMA_vmPair(vm, operands.cdr).car;

        if (binding.tag == LISP_VALUE_TAG_NIL)
        {
                LMA_vmGlobal(vm, operands.car); /* It must exist. */
                return lma_define(vm, operands, scope);
        }
        LMA_vmSetCdr(vm, binding, LMA_vmEval(vm, value, scope));
        return lma_done(operands.car);
}

static lma_step_t lma_lambda(lma_vm_t *vm, lisp_pair_t operands,
                             lisp_value_t scope)
{
        const lisp_closure_t closure = {operands.car, operands.cdr, scope};

        return lma_done(LMA_vmNewClosure(vm, closure));
}

/* Each binding sees those before it. */
static lma_step_t lma_let(lma_vm_t *vm, lisp_pair_t operands,
                          lisp_value_t scope)
{
        while (operands.car.tag != LISP_VALUE_TAG_NIL)
        {
                lisp_value_t binding = lma_shift(vm, &operands.car);
                lisp_value_t symbol;
                lisp_value_t value;

                if (lma_length(vm, binding) != 2)
                        LMA_vmFail(vm, "expected a name and a value in let");
                symbol = lma_shift(vm, &binding);
                value = LMA_vmEval(vm, lma_shift(vm, &binding), scope);
                scope = lma_bind(vm, symbol, value, scope);
        }
        return lma_begin(vm, LMA_vmPair(vm, operands.cdr), scope);
}

static void lma_finish(lma_vm_t *vm, void *context)
{
        lma_step_t *step = context;

        *step = lma_done(LMA_vmEval(vm, step->value, step->scope));
}

/* Gives the value of its operand, or else the error as a string. */
static lma_step_t lma_catch(lma_vm_t *vm, lisp_pair_t operands,
                            lisp_value_t scope)
{
        lma_step_t ret = lma_tail(operands.car, scope);

        if (!LMA_vmTry(vm, lma_finish, &ret))
                ret = lma_done(LMA_vmNewText(vm, vm->error, strlen(vm->error)));
        return ret;
}

/* Each takes at least one operand. */
static const lma_form_t lma_forms[] = {
        {{"quote", 1, 1}, lma_quote},
        {{"if", 2, 3}, lma_if},
        {{"define", 2, 2}, lma_define},
        {{"set!", 2, 2}, lma_set},
        {{"catch", 1, 1}, lma_catch},
        {{"begin", 1, LMA_VM_UNLIMITED}, lma_begin},
        {{"lambda", 2, LMA_VM_UNLIMITED}, lma_lambda},
        {{"let", 2, LMA_VM_UNLIMITED}, lma_let},
};

void LMA_vmDefineForms(lma_vm_t *vm)
{
        lisp_value_t form = {.tag = LISP_VALUE_TAG_FORM};
        uint32_t index;

        for (index = 0; index < LMA_VM_COUNT(lma_forms); index++)
        {
                form.as.form._0 = index;
                LMA_vmDefineName(vm, lma_forms[index].signature.name, form);
        }
}

static lma_step_t lma_enter(lma_vm_t *vm, lisp_value_t function,
                            const lisp_value_t *arguments, lma_size_t count)
{
        lma_signature_t signature = {"a function", 0, 0};
        const lisp_closure_t *view;
        lisp_closure_t closure;
        lma_size_t index;

        LMA_vmExpect(vm, function, LISP_VALUE_TAG_CLOSURE);
        LMA_vmCheck(vm, LMA_lispClosureView(&vm->gc, function.as.closure._0,
                                            &view));
        closure = *view; /* Binding may collect, which ends the view. */
        signature.least = signature.most = lma_length(vm, closure.parameters);
        LMA_vmExpectCount(vm, &signature, count);
        for (index = 0; index < count; index++)
        {
                closure.scope = lma_bind(vm, lma_shift(vm, &closure.parameters),
                                         arguments[index], closure.scope);
        }
        return lma_begin(vm, LMA_vmPair(vm, closure.body), closure.scope);
}

static lma_step_t lma_call(lma_vm_t *vm, lisp_value_t list, lisp_value_t scope)
{
        const lisp_value_t head = LMA_vmEval(vm, lma_shift(vm, &list), scope);
        const lisp_value_t *arguments = &vm->values[vm->stack.count];
        const lma_size_t count = lma_length(vm, list);

        if (head.tag == LISP_VALUE_TAG_FORM)
        {
                const lma_form_t *form = &lma_forms[head.as.form._0];

                LMA_vmExpectCount(vm, &form->signature, count);
                return form->run(vm, LMA_vmPair(vm, list), scope);
        }
        while (list.tag != LISP_VALUE_TAG_NIL)
                LMA_vmEval(vm, lma_shift(vm, &list), scope);
        if (head.tag != LISP_VALUE_TAG_BUILTIN)
                return lma_enter(vm, head, arguments, count);
        return lma_done(LMA_vmCallBuiltin(vm, head.as.builtin._0, arguments,
                                          count));
}

static lisp_value_t lma_lookUp(lma_vm_t *vm, lisp_value_t symbol,
                               lisp_value_t scope)
{
        const lisp_value_t binding = lma_binding(vm, symbol, scope);

        if (binding.tag == LISP_VALUE_TAG_NIL)
                return LMA_vmGlobal(vm, symbol);
        return LMA_vmPair(vm, binding).cdr;
}

lisp_value_t LMA_vmEval(lma_vm_t *vm, lisp_value_t expression,
                        lisp_value_t scope)
{
        const lma_size_t base = vm->stack.count;
        lma_step_t step = lma_tail(expression, scope);

        LMA_vmNest(vm);
        while (!step.done && step.value.tag == LISP_VALUE_TAG_PAIR)
        {
                /* Nothing else of the step before is needed now. */
                LMA_vmKeep(vm, base, step.value);
                LMA_vmPush(vm, step.scope);
                step = lma_call(vm, step.value, step.scope);
        }
        if (!step.done && step.value.tag == LISP_VALUE_TAG_SYMBOL)
                step.value = lma_lookUp(vm, step.value, step.scope);
        vm->depth--;
        return LMA_vmKeep(vm, base, step.value);
}
